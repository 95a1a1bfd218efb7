// The clocks that foster reads.
#pragma once

#include <cstdint>
#include <ctime>

#include "absl/time/time.h"

namespace foster {

inline absl::Duration ReadClock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return absl::DurationFromTimespec(time);
}

// Monotonic, and the same in every process: only for deadlines and spans.
inline absl::Time Now() {
  return absl::UnixEpoch() + ReadClock(CLOCK_MONOTONIC);
}

inline absl::Duration CpuTime() { return ReadClock(CLOCK_THREAD_CPUTIME_ID); }

// The time in the unit of a process's start time in /proc: 10 ms since boot.
inline uint64_t BootTicks() {
  return absl::ToInt64Milliseconds(ReadClock(CLOCK_BOOTTIME)) / 10;
}

}  // namespace foster
