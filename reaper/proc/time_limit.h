// Limits the time that a walk through /proc may take.
#pragma once

#include "reaper/os/clock.h"

namespace foster {

// A busy machine can keep foster off the processor until the deadline has
// passed. So that it still gets an answer, a walk may always use a little
// processor time.
class TimeLimit {
 public:
  static constexpr absl::Duration kLeastWork = absl::Milliseconds(5);

  explicit TimeLimit(absl::Time deadline,
                     absl::Duration least_work = kLeastWork)
      : deadline_(deadline), least_work_done_(CpuTime() + least_work) {}

  // For a walk by the process that keeps the deadlines.
  static TimeLimit Short() { return TimeLimit(Now() + kLeastWork); }

  bool Allows() const {
    return Now() < deadline_ || CpuTime() < least_work_done_;
  }

 private:
  absl::Time deadline_;
  absl::Duration least_work_done_;
};

}  // namespace foster
