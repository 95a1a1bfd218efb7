// Spaces out work whose cost grows with the number of processes.
#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include "reaper/os/clock.h"
#include "reaper/os/event_loop.h"

namespace foster {

class Pacer {
 public:
  // `work` returns the time that it cost.
  explicit Pacer(std::function<absl::Duration()> work)
      : work_(std::move(work)), timer_([this] { Run(); }) {}

  // Runs the work now if that is cheap or was long ago, and else soon.
  void Request() {
    if (timer_.is_set()) return;
    if (Now() >= rested_) return Run();
    timer_.Set(rested_);
  }

  // Runs the work once other callbacks have had their turn.
  void Continue() { timer_.Set(Now()); }

 private:
  static constexpr absl::Duration kCheaperThanWaking = absl::Microseconds(10);
  static constexpr absl::Duration kLongestRest = absl::Milliseconds(50);
  static constexpr int kRestPerCost = 20;

  void Run() {
    const absl::Duration cost = work_();
    if (cost < kCheaperThanWaking) return;
    rested_ = Now() + std::min(cost * kRestPerCost, kLongestRest);
  }

  std::function<absl::Duration()> work_;
  Timer timer_;
  absl::Time rested_ = absl::InfinitePast();
};

}  // namespace foster
