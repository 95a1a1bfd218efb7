#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "init/explain/text/formats.h"
#include "init/explain/text/wording.h"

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
        holdup_(FindHoldup(graph_, explanation.signal)),
        leads_to_holder_(findings_.size()) {
    MarkWayTo(holdup_.last_waiter);
    MarkWayTo(holdup_.node);
    if (!holdup_.node) return;
    for (const Wait& wait : findings_[*holdup_.node].waits) {
      for (const Peer& peer : wait.peers) MarkWayTo(graph_.Find(peer.pid));
    }
  }

  std::string Build() && {
    text_ = Headline(explanation_, graph_, holdup_);
    const bool headline_says_all =
        findings_.size() == 1 && holdup_.node && !findings_[0].unreadable &&
        findings_[0].causes.List().size() == CausesOf(0).size() &&
        CausesOf(0).size() <= 1 && findings_[0].waits.size() <= 1 &&
        !holdup_.hidden;
    if (!headline_says_all) AddTree();
    if (!explanation_.complete)
      text_ += "  ... and more, not examined in time\n";
    text_ += Caveats(graph_, holdup_);
    AddAdvice();
    return std::move(text_);
  }

 private:
  struct Lookalikes {
    size_t node;
    size_t count;
  };

  void MarkWayTo(std::optional<size_t> node) {
    for (; node && leads_to_holder_[*node] == 0; node = graph_.parent(*node)) {
      leads_to_holder_[*node] = 1;
    }
  }

  std::vector<Cause> CausesOf(size_t node) const {
    return TellingCauses(findings_[node], explanation_.signal);
  }

  void AddTree() {
    AddSiblings(graph_.roots(), "  ", true);
    if (const size_t hidden = findings_.size() - covered_; hidden > 0) {
      absl::StrAppend(&text_, "  ... and ", hidden, " more processes\n");
    }
  }

  // A server's idle helpers differ only in the titles that they gave
  // themselves.
  bool IsServersHelper(size_t node) const {
    return leads_to_holder_[node] == 0 &&
           absl::StrContains(findings_[node].title, ": ") &&
           absl::c_none_of(findings_[node].waits, [](const Wait& wait) {
             return wait.endpoint == Endpoint::kConnection;
           });
  }

  bool LooksAlike(size_t a, size_t b) const {
    return findings_[a].process.comm == findings_[b].process.comm &&
           findings_[a].causes == findings_[b].causes &&
           (findings_[a].title == findings_[b].title ||
            (IsServersHelper(a) && IsServersHelper(b)));
  }

  // The way to the holder comes first. Past a handful, lookalikes share a line.
  std::vector<Lookalikes> Group(const std::vector<size_t>& siblings) const {
    std::vector<size_t> nodes;
    for (const char leads : {1, 0}) {
      for (const size_t node : siblings) {
        if (leads_to_holder_[node] == leads) nodes.push_back(node);
      }
    }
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
          &text_, indent, branch, ProcessLabel(graph_.AsPeer(node)),
          count > 1 ? absl::StrCat(" and ", count - 1, " like it") : "", "\n");
      AddCauses(node, inner + (graph_.children(node).empty() ? "  " : "| "));
      AddSiblings(graph_.children(node), inner, false);
    }
  }

  void AddCauses(size_t node, const std::string& indent) {
    const Finding& finding = findings_[node];
    // Here no-permission is shown even if there is no signal.
    for (const Cause cause : TellingCauses(finding, SIGKILL)) {
      absl::StrAppend(&text_, indent,
                      FullSentence(explanation_, graph_, node, cause), " (",
                      CauseName(cause), ")\n");
    }
    if (const std::string side = SideSentence(graph_, node); !side.empty())
      absl::StrAppend(&text_, indent, "another thread, maybe an idle one, ",
                      side, "\n");
    if (finding.unreadable) {
      absl::StrAppend(&text_, indent, "what it waits for ",
                      DenialSentence(finding.denial), "\n");
    }
  }

  // The first advice is for what the first line names.
  void AddAdvice() {
    if (holdup_.hidden) return;
    if (holdup_.node && findings_[*holdup_.node].causes.Has(Cause::kDeadlock)) {
      return Advise(Cause::kDeadlock, Advice(explanation_, graph_,
                                             *holdup_.node, Cause::kDeadlock));
    }
    const bool holds = holdup_.blames_last_wait;
    if (holds) {
      const Wait& wait = *holdup_.last_wait;
      Advise(wait.cause, AdviceOnHeld(findings_[holdup_.last_waiter].process,
                                      wait, holdup_.holder));
    }
    if (!holdup_.node) return;
    size_t given = 0;
    for (const Cause cause : CausesOf(*holdup_.node)) {
      // What a process idles in is no reason why it missed a signal.
      const bool idles = cause >= Cause::kWatching;
      const bool has_better =
          holds || findings_[*holdup_.node].MissedTheSignal();
      if (given++ < kMostAdvice && !(idles && has_better)) {
        Advise(cause, Advice(explanation_, graph_, *holdup_.node, cause));
      }
    }
  }

  void Advise(Cause cause, absl::string_view advice) {
    if (advice.empty()) return;
    std::string line = absl::StrCat("Try (", CauseName(cause), "):");
    for (const absl::string_view word : SplitFields(advice)) {
      if (line.size() + word.size() >= kWidth) {
        absl::StrAppend(&text_, std::exchange(line, " "), "\n");
      }
      absl::StrAppend(&line, " ", word);
    }
    absl::StrAppend(&text_, line, "\n");
  }

  const Explanation& explanation_;
  const std::vector<Finding>& findings_;
  const WaitGraph graph_;
  const Holdup holdup_;
  std::vector<char> leads_to_holder_;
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
