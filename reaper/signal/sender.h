// Sends a signal along its route, and notes who has had it.
#pragma once

#include <vector>

#include "reaper/signal/trap_pause.h"

namespace foster {

// One signal on its way through a job.
struct Delivery {
  SignalOrder order;
  Recipients had;
  std::vector<Route::PassedOver> passed_over;
  // Those below a wrapper that got it from foster, and are no wrappers.
  std::vector<Process> servers;
  // For a signal that is forwarded during a step: the signal of that step.
  int signal_of_step = 0;
};

class Sender {
 public:
  // Whether the top of a tree is a child of this process.
  enum class Top { kChild, kDescendant };

  // `table` must outlive this.
  explicit Sender(ProcessTable& table) : table_(table), pause_(table) {}

  Route Plan(const Tree& tree, SignalOrder order, const Recipients& had);
  // While `pausing`, `delivery` must stay, and no other may be sent.
  void Send(const Route& route, const Tree& tree, Top top, SignalOrder order,
            Delivery& delivery);
  // Only notes the members of `group`, as for a signal that the kernel sent.
  void NoteGroup(pid_t group, Delivery& delivery);
  // For a child, or a group that holds one.
  bool Kill(pid_t target, int signal);

  bool pausing() const { return pause_.watching(); }
  // Goes on with the pause, and ends it once every shell has been judged.
  void PollPause(absl::Time now);
  // Ends it at once. The shells are then trusted.
  void EndPause() { pause_.End(); }
  void Forget(pid_t child) { pause_.Forget(child); }

  // PID 1 can reach everybody though it cannot list its children.
  bool ReachesOnlyEverybody() {
    return table_.IsInitOfNamespace() && !table_.ListChildren();
  }
  bool was_denied() const { return was_denied_; }

 private:
  void SendAlone(const Route::Send& send, bool is_child, bool wakes,
                 Delivery& delivery);
  void SendToGroup(const Tree& leader, Delivery& delivery);
  void GoOnBelow(const TrapPause::Result& result, Delivery& delivery);

  ProcessTable& table_;
  TrapPause pause_;
  Delivery* paused_ = nullptr;
  bool was_denied_ = false;
};

}  // namespace foster
