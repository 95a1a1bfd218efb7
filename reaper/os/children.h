// Asks the kernel about this process's children.
#pragma once

#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <vector>

#include "absl/algorithm/container.h"

namespace foster {

// As waitid, without waiting. It also sees a child that was cloned with an exit
// signal other than CHLD, which Linux before 4.7 refuses to do.
inline bool WaitForChild(idtype_t type, pid_t id, int flags, siginfo_t& info) {
  return waitid(type, id, &info, flags | WNOHANG | __WALL) == 0 ||
         (errno == EINVAL && waitid(type, id, &info, flags | WNOHANG) == 0);
}

// The same, but the child's state stays to be collected.
inline bool PeekAtChild(idtype_t type, pid_t id, int states, siginfo_t& info) {
  return WaitForChild(type, id, states | WNOWAIT, info);
}

// The children that make explanations. They belong to no job, so every list of
// children leaves them out, and the collector reaps them in silence.
inline std::vector<pid_t>& UnreapedHelpers() {
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): there is one thread.
  static auto* const helpers = new std::vector<pid_t>;
  return *helpers;
}

inline bool IsHelper(pid_t pid) {
  return absl::c_linear_search(UnreapedHelpers(), pid);
}

inline bool HasChildren() {
  siginfo_t info{};
  return PeekAtChild(P_ALL, 0, WEXITED, info);
}

// True for a child that has ended, too, until it is reaped.
inline bool IsOwnChild(pid_t pid) {
  siginfo_t info{};
  return PeekAtChild(P_PID, pid, WEXITED, info);
}

}  // namespace foster
