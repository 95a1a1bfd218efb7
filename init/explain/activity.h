// Tells what a sleeping thread does, from its `wchan` and `syscall`. Pure.
#pragma once

#include <optional>

#include "reaper/proc/proc_text.h"

namespace foster {

enum class Activity : char {
  kUnknown,
  kChild,
  kSignal,
  kRead,
  kWrite,
  kReadOrWrite,
  kAccept,
  kConnect,
  kPoll,
  kSelect,
  kEpoll,
  kFutex,
  kSleep,
  kLock,
  kFifoOpen,
  kVfork,
  kFrozen,
};

enum class Timeout : char { kUnknown, kNone, kSet };

struct Blockage {
  Activity activity = Activity::kUnknown;
  Timeout timeout = Timeout::kUnknown;
  // The system call, if its number is one of ours and fits the activity. Only
  // then can all the arguments be read. -1 otherwise.
  int call = -1;
};

// Either source may be missing: Yama hides `call`, and the names of channels
// differ between kernels.
Blockage Classify(absl::string_view channel,
                  const std::optional<SystemCall>& call);

}  // namespace foster
