#include "init/explain/causes/wait_graph.h"

namespace foster {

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

}  // namespace foster
