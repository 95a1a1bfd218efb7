#include "init/explain/causes/wait_graph.h"

namespace foster {
namespace {

using Arrows = std::vector<std::vector<size_t>>;  // For each node.

// Who can wake `node`. Empty if anything outside the tree might. A process that
// waits only for itself counts as that too, as a signal handler may wake it.
std::vector<size_t> Wakers(const WaitGraph& graph, size_t node) {
  std::vector<size_t> wakers;
  if (!graph[node].only_peers_wake_it) return {};
  for (const Wait& wait : graph[node].waits) {
    if (wait.peers.size() == kMostPeers) return {};
    if (!wait.decisive && wait.cause == Cause::kWaitingForChild) continue;
    const size_t before = wakers.size();
    for (const Peer& peer : graph.PeersOf(node, wait)) {
      const std::optional<size_t> waker = graph.Find(peer.pid);
      if (!waker) return {};
      if (*waker != node) wakers.push_back(*waker);
    }
    if (wakers.size() == before) return {};
  }
  return wakers;
}

// Clears each node that has no support, and takes one support from each node
// that a cleared one points at, until nothing changes.
void ClearUnsupported(const Arrows& arrows, std::vector<size_t>& support) {
  std::vector<size_t> cleared;
  for (size_t node = 0; node < support.size(); ++node) {
    if (support[node] == 0) cleared.push_back(node);
  }
  for (size_t next = 0; next < cleared.size(); ++next) {
    for (const size_t node : arrows[cleared[next]]) {
      if (support[node] > 0 && --support[node] == 0) cleared.push_back(node);
    }
  }
}

}  // namespace

WaitGraph::WaitGraph(const Explanation& explanation)
    : findings_(explanation.findings), children_(findings_.size()) {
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

Peer WaitGraph::AsPeer(size_t node) const {
  const Finding& finding = findings_[node];
  return {finding.process.pid, finding.process.comm, finding.title};
}

std::vector<Peer> WaitGraph::LivingChildren(size_t node) const {
  std::vector<Peer> living;
  for (const size_t child : children_[node]) {
    if (!findings_[child].process.IsZombie()) living.push_back(AsPeer(child));
  }
  return living;
}

std::vector<Peer> WaitGraph::PeersOf(size_t node, const Wait& wait) const {
  return wait.cause == Cause::kWaitingForChild && wait.peers.empty()
             ? LivingChildren(node)
             : wait.peers;
}

std::vector<size_t> FindDeadlocked(const Explanation& explanation) {
  const WaitGraph graph(explanation);
  Arrows wakers(graph.size());
  Arrows waiters(graph.size());
  std::vector<size_t> stuck(graph.size());
  for (size_t node = 0; node < graph.size(); ++node) {
    wakers[node] = Wakers(graph, node);
    stuck[node] = wakers[node].empty() ? 0 : 1;
    for (const size_t waker : wakers[node]) waiters[waker].push_back(node);
  }
  // One waker that can go on is enough to free a process.
  ClearUnsupported(waiters, stuck);
  // Of the stuck, drop those that only wait for a cycle and are not on it.
  std::vector<size_t> stuck_waiters(graph.size());
  for (size_t node = 0; node < graph.size(); ++node) {
    if (stuck[node] == 0) wakers[node].clear();
    for (const size_t waker : wakers[node]) ++stuck_waiters[waker];
  }
  ClearUnsupported(wakers, stuck_waiters);
  std::vector<size_t> deadlocked;
  for (size_t node = 0; node < graph.size(); ++node) {
    if (stuck_waiters[node] > 0) deadlocked.push_back(node);
  }
  return deadlocked;
}

}  // namespace foster
