// Tells an out-of-memory kill from another KILL, by the cgroup's count.
#pragma once

#include <cstdint>

namespace foster {

class OomWatch {
 public:
  // Kills before this call are somebody else's.
  void Begin();

  // True once for each kill that the cgroup has counted since.
  bool TakeKill();

 private:
  int64_t accounted_for_ = 0;
};

}  // namespace foster
