#include "reaper/signal/tree.h"

#include <algorithm>

namespace foster {
namespace {

// Those who are left out get the signal once their parents are gone.
constexpr int kMostTreeReads = 2 * kSmallJob;

class TreeReader {
 public:
  TreeReader(ProcessTable& table, int signal)
      : table_(table), signal_(signal) {}

  // NOLINTNEXTLINE(misc-no-recursion): kMostTreeReads bounds it.
  Tree Read(Process process, const std::string& parents_input) {
    Tree tree = {.process = std::move(process)};
    tree.disposition = table_.ReadDisposition(tree.process.pid);
    if (!tree.disposition) return tree;
    const Conduct conduct = table_.ReadConduct(tree.process, *tree.disposition);
    // The mask may be that of a forking shell which has run `exec` since.
    if (!conduct.is_shell && tree.disposition->blocked.Has(signal_))
      tree.disposition = table_.ReadDisposition(tree.process.pid);
    if (!tree.disposition) return tree;
    if (conduct.waits_for_signal) tree.disposition->blocked = kAllSignals;
    // A shell blocks signals only for a moment, as it forks. That is no trap.
    if (conduct.is_shell) tree.disposition->blocked = {};
    tree.is_shell = conduct.is_shell;
    tree.waits_for_child = conduct.waits_for_child;
    tree.reads_pipe =
        !conduct.input_pipe.empty() && conduct.input_pipe != parents_input;
    if (tree.IsWrapper(signal_) || tree.IsWrapper(SIGTERM))
      ReadChildren(tree, conduct.input_pipe);
    return tree;
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): kMostTreeReads bounds it.
  void ReadChildren(Tree& parent, const std::string& input) {
    const std::vector<pid_t> pids = table_.ChildrenOf(parent.process);
    // The newest matter most, so they are read first.
    for (size_t left = pids.size(); left > 0 && reads_ < kMostTreeReads;) {
      ++reads_;
      std::optional<Process> child = table_.Read(pids[--left]);
      if (child && child->ppid == parent.process.pid && !child->IsZombie())
        parent.children.push_back(Read(*std::move(child), input));
    }
    std::reverse(parent.children.begin(), parent.children.end());
    // If its pid has come to mean another, these are a stranger's children.
    if (!parent.children.empty() && !table_.ReadAgain(parent.process))
      parent.children.clear();
  }

  ProcessTable& table_;
  const int signal_;
  int reads_ = 0;
};

}  // namespace

bool Tree::IsWrapper(int signal) const {
  return disposition && (is_shell || disposition->ignored.Has(signal) ||
                         (waits_for_child && !disposition->caught.Has(signal)));
}

// NOLINTNEXTLINE(misc-no-recursion): ReadTree bounds the depth.
bool Tree::Heeds(int signal) const {
  // Every shell catches INT, so that says nothing.
  if (Handles(signal) && !(is_shell && signal == SIGINT)) return true;
  if (!IsWrapper(signal)) return false;
  // NOLINTNEXTLINE(readability-use-anyofallof): a lambda would recurse too.
  for (const Tree& child : children) {
    if (child.Heeds(signal)) return true;
  }
  return false;
}

absl::Span<const Tree> Tree::Command() const {
  size_t first = children.empty() ? 0 : children.size() - 1;
  while (first > 0 && children[first].reads_pipe) --first;
  return absl::MakeSpan(children).subspan(first);
}

Tree ReadTree(ProcessTable& table, pid_t pid, int signal) {
  std::optional<Process> process = table.Read(pid);
  if (!process) return {.process = {.pid = pid, .pgid = table.GroupOf(pid)}};
  return TreeReader(table, signal)
      .Read(*std::move(process), table.OwnInputPipe());
}

}  // namespace foster
