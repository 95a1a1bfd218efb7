#include "init/explain/causes/holdup.h"

#include <tuple>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"

namespace foster {
namespace {

// States in which a healthy helper is not found.
constexpr CauseSet kAbnormal =
    CauseSet::Of(Cause::kDeadlock, Cause::kDumpingCore, Cause::kFrozen,
                 Cause::kTraced, Cause::kStopped, Cause::kUninterruptible,
                 Cause::kTerminal, Cause::kPipeWrite);

bool IsForChild(const Wait& wait) {
  return wait.cause == Cause::kWaitingForChild || wait.cause == Cause::kVfork;
}

// Whether the peers of `wait` withhold more than the end of their output.
bool IsForService(const Wait& wait) {
  return wait.holding == Holding::kLock || wait.holding == Holding::kReadEnd ||
         wait.endpoint != Endpoint::kNone || !wait.of_peer.empty();
}

class HoldupSearch {
 public:
  HoldupSearch(const WaitGraph& graph, int signal)
      : graph_(graph), signal_(signal), reached_(graph.size()) {}

  Holdup Run() {
    size_t start = 0;
    while (start + 1 < graph_.size() && graph_[start].process.IsZombie())
      ++start;
    reached_[start] = kDirectly | kThroughService | kInForeground;
    paths_.push_back({{.holder = graph_.AsPeer(start), .node = start}});
    size_t best = 0;
    absl::flat_hash_set<pid_t> ends;
    std::vector<size_t> end_nodes;
    Rank best_rank;
    for (size_t next = 0; next < paths_.size(); ++next) {
      const bool is_end = !paths_[next].node || !Extend(next);
      if (is_end) ends.insert(paths_[next].holder.pid);
      if (is_end && paths_[next].node && !paths_[next].through_background_job)
        end_nodes.push_back(*paths_[next].node);
      const Rank rank =
          RankOf(paths_[next], is_end ? Place::kEnd : Place::kOnTheWay);
      if (next > 0 && !(rank < best_rank)) continue;
      best = next;
      best_rank = rank;
    }
    Holdup found = Conclude(best);
    if (found.doubt == Doubt::kSeveral && ends.size() <= 1)
      found.doubt = Doubt::kNone;
    found.hidden = FindHidden(found, ends.size() > 1);
    found.ends = std::move(end_nodes);
    return found;
  }

 private:
  struct Path : Holdup {
    size_t previous = 0;  // The path that this one continues.
    size_t service = 0;   // The last one on the way that ends in a service.
    bool through_background_job = false;
  };
  // A process can be reached again as the holder of a lock, or from the
  // foreground, each of which says more.
  static constexpr char kDirectly = 1;
  static constexpr char kThroughService = 2;
  static constexpr char kInForeground = 4;

  enum class Place { kDeadlock, kEnd, kOnTheWay };
  using Rank = std::tuple<Place, bool, Cause, int>;  // The least wins.

  Rank RankOf(const Path& path, Place place) const {
    Cause cause = Cause::kSleeping;  // With none, it ranks above a zombie.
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
    const bool holds = path.last_wait != nullptr &&
                       !IsForChild(*path.last_wait) &&
                       !path.last_wait->of_side_thread;
    if (holds) cause = std::min(cause, path.last_wait->cause);
    if (path.service != 0)
      cause = std::min(cause, paths_[path.service].last_wait->cause);
    if (cause == Cause::kDeadlock) place = Place::kDeadlock;
    // One that ignores the signal ranks last: it is most often a background
    // job.
    return {place, path.through_background_job, cause,
            ignores                      ? 2
            : holds || path.service != 0 ? 0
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
      if (wait.of_side_thread) continue;
      const bool is_for_parent = wait.condition == Condition::kAlways &&
                                 wait.IsHeldBy(finding.process.ppid);
      // A server's worker watches its master too.
      if (!is_for_parent && wait.endpoint != Endpoint::kNone) return false;
      awaits_parent |=
          is_for_parent && wait.of_peer.empty() && wait.cause != Cause::kLock;
    }
    return awaits_parent;
  }

  // A pool's idle workers take turns: one reads the queue, and the rest wait
  // for its semaphore.
  bool IsIdleWorker(size_t node) const {
    if (IsIdleHelper(node)) return true;
    const Finding& worker = graph_[node];
    const std::optional<size_t> parent = graph_.parent(node);
    if (!parent || !worker.on_shared_semaphore) return false;
    return absl::c_any_of(graph_.children(*parent), [this](size_t sibling) {
      return IsIdleHelper(sibling);
    });
  }

  // A side thread of a test runner reads from its workers, and one of any other
  // program from whatever it has started. So this asks what is at the other
  // end.
  bool IsWorthFollowing(size_t node) const {
    while (graph_[node].runtime == Runtime::kShell &&
           graph_[node].causes.Has(Cause::kWaitingForChild) &&
           !graph_.children(node).empty())
      node = graph_.children(node).back();
    return graph_[node].causes.HasAny(kAbnormal) ||
           graph_[node].runtime >= Runtime::kPython;
  }

  // Whether a side thread's wait for `peer` may be why `from` is stuck.
  bool IsLead(size_t from, const Wait& wait, const Peer& peer) const {
    const std::optional<size_t> node = graph_.Find(peer.pid);
    if (wait.endpoint != Endpoint::kNone) return false;
    if (!node)
      return wait.decisive &&
             peer.start_ticks >= graph_[from].process.start_ticks;
    if (*node <= from || graph_[*node].Listens()) return false;
    if (graph_[*node].causes.HasAny(kAbnormal)) return true;
    return MainCause(graph_[from], signal_) >= Cause::kThreads &&
           (wait.decisive || IsWorthFollowing(*node));
  }

  // Whether `helper` waits for more input from a parent that waits only for it.
  bool AwaitsEndOfInput(size_t helper, size_t parent) const {
    const std::vector<Wait>& own = graph_[helper].waits;
    const pid_t pid = graph_[helper].process.pid;
    return own.size() == 1 && own[0].ReadsStdin() &&
           absl::c_all_of(graph_[parent].waits, [pid](const Wait& wait) {
             return wait.IsHeldBy(pid);
           });
  }

  // Whether the process could go on only after the peers of `wait`.
  bool DependsOnPeers(const Finding& finding, const Wait& wait) const {
    if (!wait.decisive && !wait.of_side_thread) return false;
    if (IsForChild(wait)) return true;
    // Had it heeded the signal, its pipes and sockets would not matter.
    if (finding.MissedTheSignal()) return false;
    // A reader that holds the write end itself sees no end, whatever the rest
    // do.
    return !wait.IsHeldBy(finding.process.pid);
  }

  // Adds the paths that continue the one at `at`. Returns whether the waiting
  // goes on.
  bool Extend(size_t at) {
    const size_t node = *paths_[at].node;
    const Finding& finding = graph_[node];
    // Its children missed the signal for the same reason.
    if (finding.causes.Has(Cause::kNotSignalled) &&
        !finding.may_have_been_relayed)
      return false;
    // A loop outlasts the command that it runs just now.
    if (finding.causes.Has(Cause::kRetrying) &&
        finding.runtime == Runtime::kShell && !finding.sleep_length) {
      return false;
    }
    const size_t first = paths_.size();
    bool goes_on = false;
    for (const Wait& wait : finding.waits) {
      if (!DependsOnPeers(finding, wait)) continue;
      for (const Peer& peer : graph_.PeersOf(node, wait)) {
        if (!wait.of_side_thread || IsLead(node, wait, peer))
          goes_on |= Step(at, peer, &wait);
      }
    }
    if (!goes_on && finding.may_await_children && !finding.MissedTheSignal()) {
      for (const Peer& child : graph_.LivingChildren(node)) {
        goes_on |= Step(at, child, nullptr);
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

  bool IsInBackground(size_t child, size_t parent) const {
    if (graph_[child].like_background_job &&
        !graph_[parent].like_background_job)
      return true;
    // A shell starts nothing after its foreground command, so an older server
    // is not that.
    return graph_[parent].runtime == Runtime::kShell &&
           child != graph_.children(parent).back() && graph_[child].Listens();
  }

  // Notes that the path at `at` goes on to `peer`, and returns whether that is
  // new.
  bool Reach(size_t at, const Peer& peer, const Path& path) {
    const std::optional<size_t> node = graph_.Find(peer.pid);
    if (!node) return outsiders_.insert(peer.pid).second;
    const char before = reached_[*node];
    const char ways = kDirectly | (path.service != 0 ? kThroughService : 0) |
                      (path.through_background_job ? 0 : kInForeground);
    if ((before & ways) == ways) return false;
    for (; before != 0 && at != 0; at = paths_[at].previous) {
      if (paths_[at].node == node) return false;
    }
    reached_[*node] |= ways;
    return true;
  }

  // `wait` is null for a child that may or may not be awaited. Returns whether
  // the waiting goes on at `peer`.
  bool Step(size_t at, const Peer& peer, const Wait* wait) {
    Path next = paths_[at];
    const size_t from = *next.node;
    const std::optional<size_t> node = graph_.Find(peer.pid);
    const bool is_child = node && graph_.parent(*node) == from;
    const bool in_loop = wait != nullptr && wait->in_loop;
    // A worker watches its parent for orders, and to learn of its death.
    if (in_loop && node && graph_.parent(from) == node) return false;
    // An event loop watches its helpers, whether or not it needs them now.
    const bool is_loose =
        wait == nullptr || wait->of_side_thread || (in_loop && is_child);
    if (is_loose && node && IsIdleWorker(*node) &&
        !(in_loop && AwaitsEndOfInput(*node, from)))
      return false;
    if (wait != nullptr && IsForService(*wait)) next.service = paths_.size();
    next.through_background_job |= is_child && IsInBackground(*node, from);
    if (!Reach(at, peer, next)) return true;
    next.previous = at;
    next.holder = peer;
    next.node = node;
    if (!next.waiter && graph_[from].runtime != Runtime::kInit)
      next.waiter = from;
    if (wait == nullptr) next.waiter.reset();
    next.last_waiter = from;
    next.last_wait = wait;
    if (is_loose) {
      next.doubt = Doubt::kElsewhere;
      next.doubted = from;
    }
    paths_.push_back(std::move(next));
    return true;
  }

  // The oldest ancestor below any init. An orphan is its own.
  size_t OldestAncestor(size_t node) const {
    for (auto above = graph_.parent(node);
         above && graph_[*above].runtime != Runtime::kInit;
         above = graph_.parent(node)) {
      node = *above;
    }
    return node;
  }

  bool BlamesLastWait(const Holdup& path) const {
    const Wait* wait = path.last_wait;
    if (wait == nullptr || wait->holding == Holding::kNothing) return false;
    if (!path.node) return true;
    const Cause own = MainCause(graph_[*path.node], signal_);
    if (own < Cause::kStarved || own == Cause::kTerminal) return false;
    if (IsForService(*wait)) return own >= Cause::kSocket;
    // To read a child's or a neighbour's output is only a way to wait for it.
    // An orphan should have let go of the pipe.
    return OldestAncestor(*path.node) != OldestAncestor(path.last_waiter);
  }

  // Behind a lock or a connection, a process that merely idles is no news.
  Holdup Conclude(size_t best) const {
    const Path& path = paths_[best];
    const bool idles = !path.node || MainCause(graph_[*path.node], signal_) >=
                                         Cause::kWatching;
    const bool goes_back = idles && path.service != 0 && path.service != best;
    Holdup found = paths_[goes_back ? path.service : best];
    found.blames_last_wait = goes_back || BlamesLastWait(found);
    return found;
  }

  std::optional<size_t> FindHidden(const Holdup& found, bool has_rivals) const {
    const Cause own =
        found.node ? MainCause(graph_[*found.node], signal_) : Cause::kZombie;
    // Its state shows these, though only its call tells state D from a vfork.
    if (own < Cause::kLock && own != Cause::kUninterruptible)
      return std::nullopt;
    const Finding& doubted = graph_[found.doubted];
    // A shell or an init waits for any child, so its call would add nothing.
    if (has_rivals && found.doubt != Doubt::kNone &&
        doubted.denial != Denial::kNone && doubted.runtime != Runtime::kShell &&
        doubted.runtime != Runtime::kInit)
      return found.doubted;
    if (found.blames_last_wait || !found.node ||
        graph_[*found.node].denial == Denial::kNone)
      return std::nullopt;
    const Finding& holder = graph_[*found.node];
    const bool is_known =
        !holder.unreadable && MainWait(holder, own) != nullptr;
    return is_known ? std::nullopt : found.node;
  }

  const WaitGraph& graph_;
  const int signal_;
  std::vector<char> reached_;
  absl::flat_hash_set<pid_t> outsiders_;  // Those reached outside the tree.
  std::vector<Path> paths_;               // To each process that was reached.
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
  if (causes.Has(Cause::kRetrying)) causes.Remove(Cause::kSleeping);
  return causes.List();
}

Cause MainCause(const Finding& finding, int signal) {
  for (const Cause cause : TellingCauses(finding, signal)) {
    const bool only_lives_on =
        cause == Cause::kCaught || cause == Cause::kPending ||
        (cause == Cause::kNotSignalled && finding.may_have_been_relayed);
    if (!only_lives_on) return cause;
  }
  return Cause::kZombie;
}

Holdup FindHoldup(const WaitGraph& graph, int signal) {
  return HoldupSearch(graph, signal).Run();
}

}  // namespace foster
