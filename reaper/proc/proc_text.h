// Parses the files of /proc that signalling needs: stat, status and children.
#pragma once

#include <sys/types.h>

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "reaper/proc/disposition.h"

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
  uint64_t faults_of_reaped = 0;  // It grows with each child that it reaps.
  uint64_t start_ticks = 0;
  uint64_t stack_start = 0;  // Moves with each exec; 0 if it is hidden.

  // A process whose first thread has ended shows as Z but lives.
  bool IsZombie() const {
    return (state == 'Z' || state == 'X') && threads <= 1;
  }
};

std::optional<Process> ParseStat(absl::string_view text);
std::optional<Disposition> ParseStatus(absl::string_view text);
std::vector<pid_t> ParsePids(absl::string_view text);

// What blanks and line ends separate.
std::vector<absl::string_view> SplitFields(absl::string_view text);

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
