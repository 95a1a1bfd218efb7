// Parses the text of /proc's files.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "config/values/signals.h"

namespace foster {

// One process, from its `stat`.
struct Process {
  pid_t pid = 0;
  pid_t ppid = 0;
  pid_t pgid = 0;
  std::string comm;
  char state = '?';
  int threads = 1;
  bool forked_without_exec = false;
  uint64_t start_ticks = 0;
  uint64_t stack_start = 0;  // Moves with each exec; 0 if it is hidden.

  // A process whose first thread has ended shows as Z but lives.
  bool IsZombie() const {
    return (state == 'Z' || state == 'X') && threads <= 1;
  }
};

struct ProcessStatus {
  uid_t uid = 0;
  gid_t gid = 0;
  SignalSet blocked;
  SignalSet ignored;
  SignalSet caught;
  int namespace_depth = 1;  // 1: it is in the PID namespace of this /proc.
};

struct SystemCall {
  int number = 0;
  uint64_t first_argument = 0;
};

std::optional<Process> ParseStat(absl::string_view text);
std::optional<ProcessStatus> ParseStatus(absl::string_view text);
// Nothing for a thread that is in no call.
std::optional<SystemCall> ParseSystemCall(absl::string_view text);
std::vector<pid_t> ParsePids(absl::string_view text);

// What follows `name` on the line that starts with it.
std::optional<absl::string_view> FindField(absl::string_view text,
                                           absl::string_view name);

}  // namespace foster
