// Signals a job's processes, and nobody else's.
//
// A number is safe only while an unreaped child pins it: the child's own pid,
// and the group that it is in. Deeper descendants are reached through such a
// group, or when their parents die and they become children.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "config/settings.h"
#include "reaper/proc/signal_history.h"

namespace foster {

class Signaller {
 public:
  // Lists the children that belong to the job; nothing without /proc.
  using ChildLister = std::function<std::optional<std::vector<pid_t>>()>;

  Signaller(KillMode mode, ChildLister list_children);

  void SetLeader(pid_t leader) { leader_ = leader; }
  // Disarms whatever was aimed at `pid`.
  void Forget(pid_t pid);
  pid_t leader() const { return leader_; }  // 0 once it is reaped.

  // Passes a signal on. `with_snapshot` costs time before the signal goes
  // out, and buys an exact account of who got it.
  void Forward(int signal, bool with_snapshot);

  // Begins a step; Reach then sends its signal.
  void BeginStep(int signal);
  // The same, but whoever got the last signal counts as signalled.
  void ResumeStep(int signal);
  // Makes `signal` the last one, if it is not: it went to `pgid`, unless 0.
  void AssumeSent(int signal, pid_t pgid);
  // The kernel has sent this step's signal to the leader, and to it alone.
  void NoteLeaderSignalled();
  // Sends the step's signal, and CONT, to those that have not had it.
  void Reach(bool adopted_too);

  void KillAll();
  void ContinueLeaderGroup();

  std::vector<pid_t> Children() const;
  const SignalHistory& history() const { return history_; }
  bool was_denied() const { return was_denied_; }

 private:
  void BeginRound(int signal, bool with_snapshot, bool stepping);
  void ReachLeader(bool whole_group);
  void ReachChildren(const std::vector<pid_t>& children);
  bool HasHadSignal(pid_t child) const;
  bool Send(pid_t target);
  void SendToProcess(pid_t pid);
  bool SendToGroup(pid_t pgid);

  KillMode mode_;
  ChildLister list_children_;
  pid_t leader_ = 0;
  bool was_denied_ = false;

  // The state of the current step or forwarded signal.
  int signal_ = 0;
  bool stepping_ = false;
  bool leader_done_ = false;
  bool namespace_done_ = false;
  SignalHistory history_;
  absl::flat_hash_set<pid_t> children_done_;
  // Groups with a member that was signalled by itself.
  absl::flat_hash_set<pid_t> split_groups_;
};

}  // namespace foster
