// Tells an out-of-memory kill from another KILL, by the cgroup's count.
#pragma once

#include <cstdint>
#include <optional>

#include "reaper/os/event_loop.h"

namespace foster {

class OomWatch {
 public:
  OomWatch();

  // Kills up to a moment after this call are somebody else's. The count is not
  // read at once, since that would add a tenth to the time of a short command.
  void Begin();

  // True once for each kill that the cgroup has counted since.
  bool TakeKill();

 private:
  std::optional<int64_t> accounted_for_;
  Timer first_reading_;
};

}  // namespace foster
