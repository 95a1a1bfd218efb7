// Who waits for whom in an explanation. Pure.
#pragma once

#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "init/explain/causes/explanation.h"

namespace foster {

// Nodes are positions in Explanation::findings.
class WaitGraph {
 public:
  explicit WaitGraph(const Explanation& explanation);

  size_t size() const { return findings_.size(); }
  const Finding& operator[](size_t node) const { return findings_[node]; }
  const std::vector<size_t>& roots() const { return roots_; }
  const std::vector<size_t>& children(size_t node) const {
    return children_[node];
  }
  std::optional<size_t> parent(size_t node) const;
  std::optional<size_t> Find(pid_t pid) const;
  Peer AsPeer(size_t node) const;

  std::vector<Peer> LivingChildren(size_t node) const;

  // Whom `node` waits for in `wait`. For a wait call that names no child, that
  // is all of them.
  std::vector<Peer> PeersOf(size_t node, const Wait& wait) const;

 private:
  const std::vector<Finding>& findings_;
  absl::flat_hash_map<pid_t, size_t> nodes_;
  std::vector<size_t> roots_;
  std::vector<std::vector<size_t>> children_;
};

// The positions of the findings that are on a cycle of waits, where everybody
// who could end one of those waits is stuck as well.
std::vector<size_t> FindDeadlocked(const Explanation& explanation);

}  // namespace foster
