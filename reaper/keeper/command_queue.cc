#include "reaper/keeper/command_queue.h"

#include <csignal>

namespace foster {
namespace {

// The signal that `command` sends if copies of it merge, and else 0.
int StandardSignalOf(const Command& command) {
  constexpr int kFirstRealTime = 32;
  const auto* forward = std::get_if<command::Forward>(&command);
  return forward != nullptr && forward->signal < kFirstRealTime
             ? forward->signal
             : 0;
}

constexpr SignalSet kSuspending =
    SignalSet().Add(SIGSTOP).Add(SIGTSTP).Add(SIGTTIN).Add(SIGTTOU);

// All that a stop can do to a job that is stopping is to bring KILL forward.
absl::Time KillTimeAskedBy(const command::Stop& stop) {
  if (stop.order.kill_signal == SIGKILL) return stop.asked_at;
  return stop.asked_at + stop.order.timeout.value_or(absl::InfiniteDuration());
}

std::optional<Command> PopFront(std::list<Command>& lane) {
  if (lane.empty()) return std::nullopt;
  const Command first = lane.front();
  lane.pop_front();
  return first;
}

}  // namespace

bool CommandQueue::IsUrgent(const Command& command) {
  return std::holds_alternative<command::Stop>(command) ||
         std::holds_alternative<command::Kill>(command) ||
         std::holds_alternative<command::StopWithin>(command);
}

void CommandQueue::Push(const Command& command) {
  if (const auto* explain = std::get_if<command::Explain>(&command)) {
    explain_ = *explain;
  } else if (IsUrgent(command)) {
    PushUrgent(command);
  } else {
    PushOrdinary(command);
  }
}

std::optional<Command> CommandQueue::PopUrgent() { return PopFront(urgent_); }

std::optional<Command> CommandQueue::PopOrdinary() {
  if (const std::optional<Command> first = PopFront(ordinary_)) {
    if (const int signal = StandardSignalOf(*first); signal != 0)
      waiting_signals_ = waiting_signals_.Without(signal);
    return first;
  }
  if (!explain_) return std::nullopt;
  return *std::exchange(explain_, std::nullopt);
}

void CommandQueue::PushUrgent(const Command& command) {
  const auto* stop = std::get_if<command::Stop>(&command);
  // These would arrive after the stop's CONT, and freeze the job until KILL.
  if (stop != nullptr) CancelSignals(kSuspending);
  // A client can repeat `close` any number of times, so those stops merge. The
  // first picks the ladder and stays as it is, as does one from a signal.
  auto* last = urgent_.size() > 2 ? std::get_if<command::Stop>(&urgent_.back())
                                  : nullptr;
  if (stop == nullptr || last == nullptr || stop->order.by_signal ||
      last->order.by_signal) {
    urgent_.push_back(command);
  } else if (KillTimeAskedBy(*stop) < KillTimeAskedBy(*last)) {
    *last = *stop;
  }
}

void CommandQueue::PushOrdinary(const Command& command) {
  const int signal = StandardSignalOf(command);
  if (signal == 0 ? ordinary_.size() >= kMostWaitingSignals
                  : waiting_signals_.Has(signal)) {
    return;
  }
  // As in the kernel, CONT and the signals that suspend cancel each other.
  // Otherwise STOP, CONT, STOP would merge into STOP, CONT.
  if (signal == SIGCONT) CancelSignals(kSuspending);
  if (kSuspending.Has(signal)) CancelSignals(SignalSet().Add(SIGCONT));
  if (signal != 0) waiting_signals_.Add(signal);
  ordinary_.push_back(command);
}

void CommandQueue::CancelSignals(SignalSet signals) {
  std::erase_if(ordinary_, [signals](const Command& waiting) {
    return signals.Has(StandardSignalOf(waiting));
  });
  waiting_signals_.bits &= ~signals.bits;
}

}  // namespace foster
