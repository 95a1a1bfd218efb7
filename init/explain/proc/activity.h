// Tells what a sleeping thread does, from its `syscall` and `wchan`. Pure.
#pragma once

#include <optional>

#include "init/explain/proc/task_text.h"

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
  kOpen,
  kVfork,
  kFrozen,
};

enum class Timeout : char { kUnknown, kNone, kSet };

struct BlockedCall {
  Activity activity = Activity::kUnknown;
  // The system call, or for a resumed one the call that it continues. It is -1
  // if foster does not know the call, and so the meaning of its arguments.
  int call = -1;
  Timeout timeout = Timeout::kUnknown;
  // A timeout that is set is in one of these.
  int milliseconds = 0;
  uint64_t time_address = 0;
};

// The call decides. The channel stands in where the call is hidden or unknown:
// its names change with each kernel and compiler, and it may be "0".
BlockedCall Classify(absl::string_view channel,
                     const std::optional<SystemCall>& call);

}  // namespace foster
