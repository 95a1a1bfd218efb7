// Signals a job's processes, and nobody else's. It decides when a signal sets
// out, and from which process; route.h says where it goes from there.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "absl/functional/function_ref.h"
#include "reaper/signal/sender.h"

namespace foster {

class Signaller {
 public:
  // Both must outlive this.
  Signaller(ProcessTable& table, const JobSettings& job)
      : table_(table), job_(job), sender_(table) {}

  void SetLeader(pid_t leader) { leader_ = leaders_group_ = leader; }
  // The child has been reaped, so its pid is no longer safe.
  void Forget(pid_t pid);
  pid_t leader() const { return leader_; }  // 0 once it is reaped.

  // Passes a signal on, apart from any step.
  void Forward(int signal, absl::Time now);
  // The leader has died of `signal`. Those who got it too are left to drain
  // through the next step, until its last call.
  void NoteFatal(int signal, bool from_keyboard);

  void BeginStep(int signal, bool may_use_term, absl::Time now);
  // The PTY has been closed, and the kernel has sent HUP to `told`.
  void HangUp(pid_t told, bool as_step);
  void SetStage(Stage stage) { stage_ = stage; }
  void EndStep();
  // For a signal such as KILL, of which a second copy does no harm.
  void SendToAll(int signal);
  void ContinueLeaderGroup();

  // Sends what has become due. Call it during a step, and at NextTurn.
  void Proceed(absl::Time now);
  absl::Time NextTurn(absl::Time now) const;

  // True once, when a forwarded signal has passed the leader by, and all who
  // got it have ended within the stop's timeout.
  bool TakeEndOfRecipients() { return std::exchange(recipients_ended_, false); }
  // Whether a process that has taken this step's signal is still at work.
  bool SomeoneDrains();
  // Whether HUP would end the leader, which would stop in order on TERM.
  bool PrefersTermToHup();

  // Without /proc, a living leader stands for them all.
  std::vector<pid_t> Children() const;
  // Of the signal that an explanation should speak of. Null if there is none.
  const Recipients* history() const;
  bool was_denied() const { return sender_.was_denied(); }

 private:
  using Filter = absl::FunctionRef<bool(const Recipients::Entry&)>;

  Delivery NewDelivery(const SignalOrder& order) {
    return {order, Recipients(order.signal, table_.Ticks())};
  }
  void ForwardNow(int signal, absl::Time now);
  void ForwardToAdopted(Delivery& delivery);
  void EndPause();
  Tree Look(pid_t pid, SignalOrder& order);
  void SendFrom(const Tree& tree, Sender::Top top, Phase phase);
  void FindWhoIsDue(Delivery& step, absl::Time now);
  void MakeLatePass(Delivery& step);
  void MakeLastCall(Delivery& step);
  void SendToWhatIsLeft(Delivery& step, absl::Time now);
  void ReleaseLeader();
  bool AnyLives(Recipients& recipients, Filter counts);
  bool OwnsGroupOf(pid_t child, pid_t& group);

  ProcessTable& table_;
  const JobSettings& job_;
  pid_t leader_ = 0;
  pid_t leaders_group_ = 0;

  std::optional<Delivery> forwarded_;  // The last one.
  std::vector<int> to_forward_;        // They came during a pause.
  absl::Time watch_until_ = absl::InfinitePast();
  bool recipients_ended_ = false;

  std::optional<Delivery> fatal_;
  std::optional<Delivery> step_;  // The last one, even if it has ended.
  bool in_step_ = false;
  Stage stage_ = Stage::kEarly;
  std::map<pid_t, Phase> due_;  // Children that are yet to be looked at.
  // Children that the late pass leaves alone, and those that have had the last
  // call.
  std::set<pid_t> daemons_;
  std::set<pid_t> called_;
  bool made_late_pass_ = false;
  bool spares_work_ = false;
  absl::Time readers_due_ = absl::InfiniteFuture();
  int owed_to_leader_ = 0;  // Set while the leader of a PTY is held.

  Sender sender_;
};

}  // namespace foster
