// One signal on its way through a job: it goes to each process at most once,
// over any number of calls.
#pragma once

#include <memory>

#include "absl/container/flat_hash_set.h"
#include "config/settings.h"
#include "reaper/proc/process_table.h"
#include "reaper/signal/recipients.h"
#include "reaper/signal/targets.h"

namespace foster {

// A child of foster, and whether its group holds only the job's processes.
struct ChildPlace {
  pid_t pid = 0;
  pid_t pgid = 0;
  bool group_is_ours = false;
};
ChildPlace LocateChild(ProcessTable& table, pid_t pid);

// The job's children. Without /proc, a living leader stands for them all.
std::vector<pid_t> ChildrenOfJob(ProcessTable& table, pid_t leader);

class Round {
 public:
  enum class Kind {
    kForwarded,  // It goes out at once, with no snapshot before it.
    kRequested,  // It goes out once, after a snapshot.
    kStep,       // The same, with CONT, and to children adopted later too.
  };

  // `table` must outlive this.
  Round(ProcessTable& table, KillMode mode, Kind kind, int signal);

  // For a step that begins with the leader alone. It needs no snapshot, so
  // nothing is read before the signal has gone out.
  static std::unique_ptr<Round> LeaderFirst(ProcessTable& table, int signal,
                                            pid_t leader);

  // Before the first Reach: if the signal can have no effect on `leader`, sends
  // it to the heirs.
  void PassOverDeafLeader(pid_t leader);
  // Signals those of `audience` who have not had it. `leader` is 0 once it is
  // reaped. Those who had and heed the signal of `spared` are left alone.
  void Reach(pid_t leader, Audience audience, const Round* spared = nullptr);
  // For a forwarded signal that has ended the leader. Sends it to each child
  // that has not had it and has a handler for it.
  void ReachAdoptedHandlers();
  // Sends TERM to each child that cannot heed this round's signal.
  void TermIgnorers();

  // The kernel has sent the signal to the leader alone, or to this group.
  void NoteLeaderSignalled(pid_t leader);
  void NoteGroupSignalled(pid_t pgid);
  // The child has been reaped, so its pid may come to mean another.
  void Forget(pid_t pid);

  const Recipients& history() const { return history_; }
  bool was_denied() const { return was_denied_; }

 private:
  void NoteHandlers(const Snapshot& snapshot);
  bool ReachNamespace(pid_t leader, Audience audience, const Round* spared);
  void ReachLeader(pid_t leader);
  std::vector<ChildPlace> ChildrenDue(pid_t leader, Audience audience,
                                      const Round* spared);
  void ReachChildren(std::vector<ChildPlace> due, const Round* spared);
  void ReachHandlers(const std::vector<ChildPlace>& due);
  void NoteSplitGroups(const Round* spared);
  bool HasHadSignal(pid_t child) const;
  bool IsDraining(pid_t pid) const;
  bool Ignores(pid_t pid) const;
  bool Send(pid_t target, int signal);
  void SendToProcess(pid_t pid);
  bool SendToGroup(pid_t pgid);

  ProcessTable& table_;
  const KillMode mode_;
  Kind kind_;
  const int signal_;
  Recipients history_;
  bool job_is_small_ = false;  // A further snapshot costs little.
  bool leader_done_ = false;
  bool namespace_done_ = false;
  bool was_denied_ = false;
  absl::flat_hash_set<pid_t> children_done_;
  // Groups of which only some members may get the signal.
  absl::flat_hash_set<pid_t> split_groups_;
  // Those that heeded the signal when it went out, or have been given TERM.
  absl::flat_hash_set<pid_t> needs_no_term_;
};

}  // namespace foster
