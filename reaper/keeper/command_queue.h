// The commands that wait for one job, in two lanes. Pure.
#pragma once

#include <list>
#include <optional>

#include "reaper/job/commands.h"

namespace foster {

// Its memory is bounded however many commands come, since those that add
// nothing merge.
class CommandQueue {
 public:
  // Real-time signals past this many are dropped, as the kernel drops them.
  static constexpr size_t kMostWaitingSignals = 4096;

  // Whether `command` takes the lane of stops.
  static bool IsUrgent(const Command& command);

  void Push(const Command& command);

  std::optional<Command> PopUrgent();
  // Signals come before an explanation.
  std::optional<Command> PopOrdinary();

 private:
  void PushUrgent(const Command& command);
  void PushOrdinary(const Command& command);
  void CancelSignals(SignalSet signals);

  std::list<Command> urgent_;
  std::list<Command> ordinary_;
  SignalSet waiting_signals_;  // The standard ones in `ordinary_`.
  std::optional<command::Explain> explain_;  // The latest stands for all.
};

}  // namespace foster
