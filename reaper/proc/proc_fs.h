// Reads single facts from /proc.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reaper/proc/proc_text.h"
#include "reaper/proc/time_limit.h"

namespace foster {

// False if /proc is missing, or shows another PID namespace: its numbers would
// then name strangers.
bool ProcIsOurs();

std::string ProcPath(pid_t pid, absl::string_view file);

// Never for `cmdline` and the like, whose read can block on the process.
std::optional<std::string> ReadProcFile(pid_t pid, absl::string_view file);

// Up to `size` bytes of a process's memory. This can block for as long as the
// process is stuck in the kernel, so an init must not call it.
std::string ReadMemory(pid_t pid, uint64_t address, size_t size);

// The cgroup of `pid` that says it is frozen, or "".
std::string FrozenCgroup(pid_t pid);

std::optional<Process> ReadProcess(pid_t pid);

// Unlike ReadProcess, it does not add up the times of all the threads.
std::optional<Process> ReadThread(pid_t id);

std::optional<ProcessStatus> ReadStatus(pid_t pid);

// The first `most` entries of a directory that are numbers, or as many as the
// limit allows: to list a process's descriptors can take many milliseconds.
std::vector<int> ListFirstNumbers(const std::string& path, size_t most,
                                  const TimeLimit& limit);

}  // namespace foster
