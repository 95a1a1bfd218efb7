#include "init/explain/holdup.h"

#include <tuple>

#include "absl/container/flat_hash_set.h"

namespace foster {
namespace {

// States in which a healthy helper is not found.
constexpr CauseSet kAbnormal = CauseSet::Of(
    Cause::kDeadlock, Cause::kFrozen, Cause::kTraced, Cause::kStopped,
    Cause::kUninterruptible, Cause::kTerminal, Cause::kPipeWrite);

bool IsForChild(const Wait& wait) {
  return wait.cause == Cause::kWaitingForChild || wait.cause == Cause::kVfork;
}

class HoldupSearch {
 public:
  HoldupSearch(const WaitGraph& graph, int signal)
      : graph_(graph), signal_(signal), reached_(graph.size()) {}

  Holdup Run() {
    size_t start = 0;
    while (start + 1 < graph_.size() && graph_[start].process.IsZombie())
      ++start;
    reached_[start] = 1;
    paths_.push_back({.holder = graph_.AsPeer(start), .node = start});
    size_t best = 0;
    size_t ends = 0;
    Rank best_rank;
    for (size_t next = 0; next < paths_.size(); ++next) {
      const Holdup path = paths_[next];
      const bool is_end = !path.node || !Extend(path);
      ends += is_end ? 1 : 0;
      const Rank rank = RankOf(path, is_end ? Place::kEnd : Place::kOnTheWay);
      if (next > 0 && !(rank < best_rank)) continue;
      best = next;
      best_rank = rank;
    }
    Holdup found = paths_[best];
    if (found.doubt == Doubt::kSeveral && ends <= 1) found.doubt = Doubt::kNone;
    if (std::get<Cause>(best_rank) >= Cause::kWatching) PreferAbnormal(found);
    return found;
  }

 private:
  enum class Place { kDeadlock, kEnd, kOnTheWay };
  using Rank = std::tuple<Place, bool, Cause, int>;  // The least wins.

  Rank RankOf(const Holdup& path, Place place) const {
    Cause cause =
        Cause::kSleeping;  // With none, it still ranks above a zombie.
    bool ignores = false;
    if (path.node) {
      const Finding& finding = graph_[*path.node];
      for (const Cause telling : TellingCauses(finding, signal_)) {
        cause = telling;
        if (cause != Cause::kNotSignalled || !finding.may_have_been_relayed)
          break;
      }
      ignores = finding.causes.Has(Cause::kIgnored);
    }
    const bool holds =
        path.last_wait != nullptr && !IsForChild(*path.last_wait);
    if (holds) cause = std::min(cause, path.last_wait->cause);
    if (cause == Cause::kDeadlock) place = Place::kDeadlock;
    // Of two that missed the signal, one that ignores it was never meant to
    // end.
    return {place, path.through_background_job, cause,
            ignores ? 2
            : holds ? 0
                    : 1};
  }

  // Whether it only waits for its parent to give it work.
  bool IsIdleHelper(size_t node) const {
    const Finding& finding = graph_[node];
    if (finding.causes.HasAny(kAbnormal) ||
        (finding.MissedTheSignal() && !finding.may_have_been_relayed)) {
      return false;
    }
    bool awaits_parent = false;
    for (const Wait& wait : finding.waits) {
      bool is_for_parent = false;
      for (const Peer& peer : wait.peers)
        is_for_parent |= peer.pid == finding.process.ppid;
      // A server's worker watches its master too.
      if (!is_for_parent && wait.endpoint != Endpoint::kNone) return false;
      awaits_parent |=
          is_for_parent && wait.of_peer.empty() && wait.cause != Cause::kLock;
    }
    return awaits_parent;
  }

  // Whether the process could go on only after the peers of `wait`.
  bool DependsOnPeers(const Finding& finding, const Wait& wait) const {
    if (!wait.decisive) return false;
    if (IsForChild(wait)) return true;
    // Had it heeded the signal, its pipes and sockets would not matter.
    if (finding.MissedTheSignal()) return false;
    // A reader that holds the write end itself sees no end, whatever the rest
    // do.
    for (const Peer& peer : wait.peers) {
      if (peer.pid == finding.process.pid) return false;
    }
    return true;
  }

  // Adds the paths that continue `path`. Returns whether there are any.
  bool Extend(const Holdup& path) {
    const size_t node = *path.node;
    const Finding& finding = graph_[node];
    // Its children missed the signal for the same reason.
    if (finding.causes.Has(Cause::kNotSignalled) &&
        !finding.may_have_been_relayed)
      return false;
    const size_t first = paths_.size();
    bool goes_on = false;
    for (const Wait& wait : finding.waits) {
      if (!DependsOnPeers(finding, wait)) continue;
      for (const Peer& peer : graph_.PeersOf(node, wait)) {
        goes_on |= Step(path, peer, &wait);
      }
    }
    if (!goes_on && finding.may_await_children && !finding.MissedTheSignal()) {
      for (const Peer& child : graph_.LivingChildren(node)) {
        goes_on |= Step(path, child, nullptr);
      }
    }
    for (size_t i = first; paths_.size() > first + 1 && i < paths_.size();
         ++i) {
      if (paths_[i].doubt != Doubt::kNone) continue;
      paths_[i].doubt = Doubt::kSeveral;
      paths_[i].doubted = node;
    }
    return goes_on;
  }

  // `wait` is null for a child that may or may not be awaited. Returns whether
  // the waiting goes on at `peer`.
  bool Step(const Holdup& path, const Peer& peer, const Wait* wait) {
    const size_t from = *path.node;
    const std::optional<size_t> node = graph_.Find(peer.pid);
    const bool is_child = node && graph_.parent(*node) == from;
    // A worker watches its parent for orders, and to learn of its death.
    if (wait != nullptr && wait->cause == Cause::kWatching && node &&
        graph_.parent(from) == node) {
      return false;
    }
    // An event loop watches its helpers, whether or not it needs them now.
    const bool is_loose =
        wait == nullptr || (wait->cause == Cause::kWatching && is_child);
    if (is_loose && IsIdleHelper(*node)) return false;
    if (node ? std::exchange(reached_[*node], 1) != 0
             : !outsiders_.insert(peer.pid).second) {
      return true;
    }
    Holdup& next = paths_.emplace_back(path);
    next.holder = peer;
    next.node = node;
    next.waiter = path.waiter.value_or(from);
    next.last_waiter = from;
    next.last_wait = wait;
    next.through_background_job |= is_child &&
                                   graph_[*node].like_background_job &&
                                   !graph_[from].like_background_job;
    if (wait == nullptr) next.waiter.reset();
    if (is_loose || wait->guessed) {
      next.doubt = is_loose ? Doubt::kElsewhere : Doubt::kHidden;
      next.doubted = from;
    }
    return true;
  }

  // A process that only idles may be polling for one that is plainly stuck.
  void PreferAbnormal(Holdup& found) const {
    if (!found.node || graph_[*found.node].causes.HasAny(kAbnormal) ||
        (found.last_wait != nullptr && !IsForChild(*found.last_wait))) {
      return;
    }
    for (size_t node = 0; node < graph_.size(); ++node) {
      if (!graph_[node].causes.HasAny(kAbnormal)) continue;
      found = {.holder = graph_.AsPeer(node),
               .node = node,
               .doubt = Doubt::kElsewhere,
               .doubted = *paths_[0].node};
      if (found.doubted == node) found.doubt = Doubt::kNone;
      return;
    }
  }

  const WaitGraph& graph_;
  const int signal_;
  std::vector<char> reached_;
  absl::flat_hash_set<pid_t> outsiders_;  // Those reached outside the tree.
  std::vector<Holdup> paths_;  // One to each process that was reached.
};

}  // namespace

std::vector<Cause> TellingCauses(const Finding& finding, int signal) {
  CauseSet causes = finding.causes;
  if (signal == 0) causes.Remove(Cause::kNoPermission);
  if (causes.HasAny(CauseSet::Of(Cause::kTraced, Cause::kTerminal))) {
    causes.Remove(Cause::kStopped);
  }
  if (causes.HasAny(CauseSet::Of(Cause::kFrozen, Cause::kVfork))) {
    causes.Remove(Cause::kUninterruptible);
  }
  return causes.List();
}

Holdup FindHoldup(const WaitGraph& graph, int signal) {
  return HoldupSearch(graph, signal).Run();
}

}  // namespace foster
