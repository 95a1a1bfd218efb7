// Who waits for whom in an explanation. Pure.
#pragma once

#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "reaper/explain/explanation.h"

namespace foster {

// Nodes are positions in Explanation::findings.
class WaitGraph {
 public:
  struct Holdup {
    Peer holder;
    std::optional<size_t> node;    // The holder's, if it is in the tree.
    std::optional<size_t> waiter;  // The topmost one that it holds up.
  };

  explicit WaitGraph(const Explanation& explanation);

  const std::vector<size_t>& roots() const { return roots_; }
  const std::vector<size_t>& children(size_t node) const {
    return children_[node];
  }
  std::optional<size_t> parent(size_t node) const;

  // The living children of a process in a wait call, and its pipe's peers.
  std::vector<Peer> WaitsFor(size_t node) const;

  // The process at the end of the waiting that has the most telling cause.
  // The explanation must not be empty.
  Holdup FindHoldup() const;

 private:
  Cause TellingCause(std::optional<size_t> node) const;
  std::optional<size_t> Find(pid_t pid) const;

  const std::vector<Finding>& findings_;
  bool has_signal_;
  absl::flat_hash_map<pid_t, size_t> nodes_;
  std::vector<size_t> roots_;
  std::vector<std::vector<size_t>> children_;
};

}  // namespace foster
