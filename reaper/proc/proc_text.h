// Parses the text of /proc's files.
#pragma once

#include <sys/types.h>

#include <array>
#include <charconv>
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
  uint64_t stack_start = 0;     // Moves with each exec; 0 if it is hidden.
  pid_t foreground_group = -1;  // Of its terminal; -1 if it has none.
  uint64_t user_ticks = 0;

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
  SignalSet pending;        // For the whole process.
  pid_t tracer = 0;
  uint64_t sleeps = 0;  // How often this thread has gone to sleep.
};

struct SystemCall {
  int number = 0;
  std::array<uint64_t, 6> arguments = {};
  bool is_32_bit = false;  // Its number is then from another table.
};

// The cgroups that can freeze a process.
struct FreezerGroups {
  std::string version_1;
  std::string version_2;
};

std::optional<Process> ParseStat(absl::string_view text);
std::optional<ProcessStatus> ParseStatus(absl::string_view text);
// Nothing for a thread that is in no call.
std::optional<SystemCall> ParseSystemCall(absl::string_view text);
std::vector<pid_t> ParsePids(absl::string_view text);
// The descriptors that an epoll instance watches, from its `fdinfo`.
std::vector<int> ParseEpollTargets(absl::string_view text);
FreezerGroups ParseCgroups(absl::string_view text);

// What blanks and line ends separate.
std::vector<absl::string_view> SplitFields(absl::string_view text);
std::vector<absl::string_view> SplitAt(absl::string_view text, char separator);

// False unless all of `text` is a number.
template <typename Number>
bool ReadNumber(absl::string_view text, Number& number, int base = 10) {
  const auto result = std::from_chars(text.begin(), text.end(), number, base);
  return result.ec == std::errc() && result.ptr == text.end();
}

// What follows `name` on the line that starts with it.
std::optional<absl::string_view> FindField(absl::string_view text,
                                           absl::string_view name);

}  // namespace foster
