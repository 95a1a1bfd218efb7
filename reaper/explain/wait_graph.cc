#include "reaper/explain/wait_graph.h"

#include <tuple>

namespace foster {

WaitGraph::WaitGraph(const Explanation& explanation)
    : findings_(explanation.findings),
      has_signal_(explanation.signal != 0),
      children_(findings_.size()) {
  for (size_t node = 0; node < findings_.size(); ++node) {
    const std::optional<size_t> above = parent(node);
    (above ? children_[*above] : roots_).push_back(node);
    nodes_[findings_[node].process.pid] = node;
  }
}

std::optional<size_t> WaitGraph::parent(size_t node) const {
  const std::optional<size_t> above = Find(findings_[node].process.ppid);
  return above && *above < node ? above : std::nullopt;
}

std::optional<size_t> WaitGraph::Find(pid_t pid) const {
  const auto found = nodes_.find(pid);
  if (found == nodes_.end()) return std::nullopt;
  return found->second;
}

std::vector<Peer> WaitGraph::WaitsFor(size_t node) const {
  std::vector<Peer> others = findings_[node].peers;
  if (!findings_[node].causes.Has(Cause::kWaitingForChild)) return others;
  for (const size_t child : children_[node]) {
    const Process& process = findings_[child].process;
    if (!process.IsZombie()) others.push_back({process.pid, process.comm});
  }
  return others;
}

Cause WaitGraph::TellingCause(std::optional<size_t> node) const {
  for (const Cause cause :
       node ? findings_[*node].causes.List() : std::vector<Cause>()) {
    if (cause != Cause::kNoPermission || has_signal_) return cause;
  }
  // With no cause of its own, it still ranks above a zombie.
  return Cause::kWaitingForChild;
}

WaitGraph::Holdup WaitGraph::FindHoldup() const {
  std::vector<Holdup> candidates;
  std::vector<std::optional<size_t>> top_waiter(findings_.size());
  std::vector<bool> waits(findings_.size());
  for (size_t node = 0; node < findings_.size(); ++node) {
    const size_t top = top_waiter[node].value_or(node);
    for (const Peer& other : WaitsFor(node)) {
      const std::optional<size_t> target = Find(other.pid);
      if (target == node) continue;
      waits[node] = true;
      if (!target) candidates.push_back({other, std::nullopt, top});
      if (target && !top_waiter[*target] && top != target) {
        top_waiter[*target] = top;
      }
    }
  }
  for (size_t node = 0; node < findings_.size(); ++node) {
    const Process& process = findings_[node].process;
    candidates.push_back({{process.pid, process.comm}, node, top_waiter[node]});
  }

  // The least rank wins.
  const auto rank = [&](const Holdup& holdup) {
    const Cause telling = TellingCause(holdup.node);
    const bool waits_too = holdup.node && waits[*holdup.node];
    // Of two that missed the signal, one that ignores it was never meant to
    // end.
    const bool ignores =
        holdup.node && findings_[*holdup.node].causes.Has(Cause::kIgnored);
    return std::tuple(telling == Cause::kZombie, waits_too, !holdup.waiter,
                      telling, ignores);
  };
  return *std::min_element(
      candidates.begin(), candidates.end(),
      [&rank](const Holdup& a, const Holdup& b) { return rank(a) < rank(b); });
}

}  // namespace foster
