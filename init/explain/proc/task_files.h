// Reads the files of another process that only explanations need. Some of them
// block for as long as that process is stuck in the kernel.
#pragma once

#include <optional>
#include <string>

#include "init/explain/proc/task_text.h"
#include "reaper/report/question.h"

namespace foster {

// Unlike ReadProcess, it does not add up the times of all the threads.
std::optional<TaskStat> ReadTaskStat(pid_t id);
std::optional<TaskStatus> ReadTaskStatus(pid_t id);

// Up to `limit` bytes from the start of the file, or "".
std::string ReadStartOf(const std::string& path, size_t limit);

// Yama guards the next two. `engine` may be null.

// The text of `syscall`: "" if the kernel has no such file or the thread has
// ended, and nothing if it was refused.
std::optional<std::string> ReadCallText(pid_t id, EngineLink* engine);
// The bytes at `address`, or fewer, or none where they may not be read.
std::string ReadMemory(pid_t pid, uint64_t address, size_t size,
                       EngineLink* engine);

// True under an emulator, where the kernel numbers its calls in another way.
bool KernelHasOtherCallNumbers();

// Root without CAP_SYS_PTRACE, as in Docker, cannot look into another user's
// process, but that user can. This takes on the user's filesystem ids for the
// length of a scope. The other ids stay, so the user gains no right over us.
class AsOwner {
 public:
  explicit AsOwner(const TaskStatus& status);
  AsOwner(const AsOwner&) = delete;
  AsOwner& operator=(const AsOwner&) = delete;
  ~AsOwner();

 private:
  uid_t user_;
  gid_t group_;
  bool switched_ = false;
};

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
