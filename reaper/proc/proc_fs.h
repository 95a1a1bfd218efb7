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

// An engine must not read `cmdline` and the like, since that can block.
std::optional<std::string> ReadProcFile(pid_t pid, absl::string_view file);

std::optional<Process> ReadProcess(pid_t pid);

std::optional<Disposition> ReadStatus(pid_t pid);

// The first `most` entries of a directory that are numbers, or as many as the
// limit allows: to list a process's descriptors can take many milliseconds.
std::vector<int> ListFirstNumbers(const std::string& path, size_t most,
                                  const TimeLimit& limit);

}  // namespace foster
