// Finds out whether a cgroup holds a process back.
#pragma once

#include <sys/types.h>

#include <string>

namespace foster {

// Most processes of a tree share their cgroups, so this keeps its last answer.
class Freezers {
 public:
  // The cgroup of `pid` that says it is frozen, or "".
  const std::string& FrozenGroup(pid_t pid);

 private:
  std::string groups_;
  std::string frozen_;
};

// The nearest cgroup above `pid` that its CPU limit has throttled, or "".
std::string ThrottledGroup(pid_t pid);

}  // namespace foster
