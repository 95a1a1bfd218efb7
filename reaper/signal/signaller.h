// Signals a job's processes, and nobody else's.
//
// A number is safe to signal only while an unreaped child pins it: the child's
// own pid, and the group that it is in. Deeper descendants are reached through
// such a group, or when their parents die and they become children.
#pragma once

#include <memory>

#include "reaper/signal/round.h"

namespace foster {

class Signaller {
 public:
  // `table` must outlive this.
  Signaller(ProcessTable& table, KillMode mode)
      : table_(table),
        mode_(mode == KillMode::kAuto ? KillMode::kGroup : mode) {}

  void SetLeader(pid_t leader) { leader_ = leaders_group_ = leader; }
  // The child has been reaped, so its pid is no longer safe.
  void Forget(pid_t pid);
  pid_t leader() const { return leader_; }  // 0 once it is reaped.

  // Passes a signal on. It uses a round of its own, so a step still knows who
  // has had the step's signal.
  void Forward(int signal, Round::Kind kind);
  // The leader has died of `signal`, which foster forwarded or the terminal
  // sent to its group. Targets::spares_drainers means those who got it too.
  void NoteFatalForward(int signal);
  void NoteFatalKey(int signal);

  // Begins a step, and sends its signal to the first `targets`.
  void TakeStep(int signal, const Targets& targets);
  // Only begins one. Reach then sends its signal.
  void BeginStep(int signal);
  // The kernel has sent this step's signal to the leader, and to it alone.
  void NoteLeaderSignalled();
  // Sends the step's signal, and CONT, to those who have not had it.
  void Reach(const Targets& targets);

  void KillAll();
  void ContinueLeaderGroup();

  std::vector<pid_t> Children() const { return ChildrenOfJob(table_, leader_); }
  // Of the signal that an explanation should speak of. Null if there is none.
  const Recipients* history() const;
  bool was_denied() const { return was_denied_; }

 private:
  void Kill(pid_t target);

  ProcessTable& table_;
  const KillMode mode_;
  pid_t leader_ = 0;
  pid_t leaders_group_ = 0;
  // The last one whose signal ends a process by default.
  std::unique_ptr<Round> forwarded_;
  std::unique_ptr<Round> fatal_;
  std::unique_ptr<Round> step_;
  bool sparing_ = false;
  bool was_denied_ = false;
};

}  // namespace foster
