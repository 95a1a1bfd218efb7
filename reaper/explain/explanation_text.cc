#include "reaper/explain/explanation_text.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "reaper/explain/wait_graph.h"
#include "reaper/explain/wording.h"

namespace foster {
namespace {

constexpr size_t kMostShown = 10;
constexpr size_t kMostAdvice = 3;
constexpr size_t kWidth = 72;

class TextBuilder {
 public:
  explicit TextBuilder(const Explanation& explanation)
      : explanation_(explanation),
        findings_(explanation.findings),
        graph_(explanation),
        holdup_(graph_.FindHoldup()),
        leads_to_holder_(findings_.size()) {
    for (auto node = holdup_.node ? holdup_.node : holdup_.waiter; node;
         node = graph_.parent(*node)) {
      leads_to_holder_[*node] = true;
    }
  }

  std::string Build() && {
    AddHeadline();
    const bool headline_says_all =
        findings_.size() == 1 && holdup_.node && !findings_[0].unreadable &&
        findings_[0].causes.List().size() == HolderCauses().size() &&
        HolderCauses().size() <= 1;
    if (!headline_says_all) AddTree();
    if (!explanation_.complete)
      text_ += "  ... and more, not examined in time\n";
    AddAdvice();
    return std::move(text_);
  }

 private:
  struct Lookalikes {
    size_t node;
    size_t count;
  };

  std::string Label(size_t node) const {
    return ProcessLabel(
        {findings_[node].process.pid, findings_[node].process.comm});
  }

  std::string Sentence(size_t node, Cause cause) const {
    std::vector<Peer> others = graph_.WaitsFor(node);
    const auto children = others.begin() + std::ssize(findings_[node].peers);
    if (cause == Cause::kWaitingForChild) {
      others.erase(others.begin(), children);
    } else {
      others.erase(children, others.end());
    }
    return CauseSentence(cause, explanation_.signal, others);
  }

  std::vector<Cause> HolderCauses() const {
    if (!holdup_.node) return {};
    std::vector<Cause> causes = findings_[*holdup_.node].causes.List();
    if (explanation_.signal == 0) std::erase(causes, Cause::kNoPermission);
    return causes;
  }

  void AddHeadline() {
    const std::vector<Cause> causes = HolderCauses();
    const std::string why =
        causes.empty() ? "" : Sentence(*holdup_.node, causes[0]);
    text_ = ProcessLabel(holdup_.holder);
    if (holdup_.waiter) {
      absl::StrAppend(&text_, holdup_.node ? "" : ", outside this tree,",
                      " holds up ", Label(*holdup_.waiter),
                      why.empty() ? "" : ": it ", why, ".\n");
    } else {
      absl::StrAppend(
          &text_, " ",
          why.empty() ? "shows none of the known causes of a hang" : why,
          ".\n");
    }
  }

  void AddTree() {
    AddSiblings(graph_.roots(), "  ", true);
    if (const size_t hidden = findings_.size() - covered_; hidden > 0) {
      absl::StrAppend(&text_, "  ... and ", hidden, " more processes\n");
    }
  }

  bool LooksAlike(size_t a, size_t b) const {
    return findings_[a].process.comm == findings_[b].process.comm &&
           findings_[a].causes == findings_[b].causes;
  }

  // The way to the holder comes first. Past a handful, lookalikes share a line.
  std::vector<Lookalikes> Group(std::vector<size_t> nodes) const {
    const auto first =
        std::find_if(nodes.begin(), nodes.end(),
                     [this](size_t node) { return leads_to_holder_[node]; });
    if (first != nodes.end()) std::rotate(nodes.begin(), first, first + 1);
    std::vector<Lookalikes> groups;
    for (const size_t node : nodes) {
      const auto same = std::find_if(
          groups.begin(), groups.end(), [&](const Lookalikes& group) {
            return nodes.size() > 4 && LooksAlike(group.node, node);
          });
      if (same != groups.end()) {
        ++same->count;
      } else if (groups.size() < kMostShown) {
        groups.push_back({node, 1});
      }
    }
    return groups;
  }

  // NOLINTNEXTLINE(misc-no-recursion): at most kMostShown deep.
  void AddSiblings(const std::vector<size_t>& nodes, const std::string& indent,
                   bool are_roots) {
    const std::vector<Lookalikes> groups = Group(nodes);
    for (const auto& [node, count] : groups) {
      if (shown_ == kMostShown) return;
      ++shown_;
      covered_ += count;
      const bool last = node == groups.back().node;
      const absl::string_view branch = are_roots ? "" : last ? "`- " : "|- ";
      const std::string inner = indent + (are_roots ? ""
                                          : last    ? "   "
                                                    : "|  ");
      absl::StrAppend(
          &text_, indent, branch, Label(node),
          count > 1 ? absl::StrCat(" and ", count - 1, " like it") : "", "\n");
      AddCauses(node, inner + (graph_.children(node).empty() ? "  " : "| "));
      AddSiblings(graph_.children(node), inner, false);
    }
  }

  void AddCauses(size_t node, const std::string& indent) {
    const Finding& finding = findings_[node];
    for (const Cause cause : finding.causes.List()) {
      absl::StrAppend(&text_, indent, Sentence(node, cause), " (",
                      CauseName(cause), ")\n");
    }
    if (finding.unreadable) {
      absl::StrAppend(&text_, indent,
                      "what it waits for is unreadable to this user\n");
    }
  }

  void AddAdvice() {
    std::vector<Cause> causes = HolderCauses();
    // Failing a cause of the holder's own, the rest of the tree may have one.
    if (causes.empty()) causes = explanation_.AllCauses().List();
    causes.resize(std::min(causes.size(), kMostAdvice));
    for (const Cause cause : causes) {
      std::string line = absl::StrCat("Try (", CauseName(cause), "):");
      for (const absl::string_view word :
           absl::StrSplit(CauseAdvice(cause), ' ')) {
        if (line.size() + word.size() >= kWidth) {
          absl::StrAppend(&text_, std::exchange(line, " "), "\n");
        }
        absl::StrAppend(&line, " ", word);
      }
      absl::StrAppend(&text_, line, "\n");
    }
  }

  const Explanation& explanation_;
  const std::vector<Finding>& findings_;
  const WaitGraph graph_;
  const WaitGraph::Holdup holdup_;
  std::vector<bool> leads_to_holder_;
  size_t shown_ = 0;
  size_t covered_ = 0;
  std::string text_;
};

}  // namespace

std::string ExplanationText(const Explanation& explanation) {
  if (!explanation.findings.empty()) return TextBuilder(explanation).Build();
  return explanation.complete
             ? "No process is left to look at.\n"
             : "Who is left is unreadable: there is no /proc for this PID "
               "namespace.\n";
}

}  // namespace foster
