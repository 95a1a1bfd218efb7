// Parses what /proc says of a thread, beyond what signalling needs. Pure.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "reaper/proc/proc_text.h"

namespace foster {

struct TaskStat : Process {
  pid_t foreground_group = -1;  // Of its terminal; -1 if it has none.
  uint64_t user_ticks = 0;
};

struct TaskStatus : Disposition {
  uid_t euid = 0;
  gid_t egid = 0;
  pid_t tracer = 0;
  uint64_t sleeps = 0;  // How often this thread has gone to sleep.
  bool dumps_core = false;
  uint64_t capabilities = 0;  // The permitted ones.
};

struct SystemCall {
  int number = 0;
  std::array<uint64_t, 6> arguments = {};
  // Its number is from another table than foster's, as in a 32-bit process.
  bool is_foreign = false;
};

// The nanoseconds for which a thread has run, and has queued for a processor.
struct RunTimes {
  uint64_t ran = 0;
  uint64_t queued = 0;
};

std::optional<TaskStat> ParseTaskStat(absl::string_view text);
std::optional<TaskStatus> ParseTaskStatus(absl::string_view text);
// Nothing for a thread that is in no call.
std::optional<SystemCall> ParseSystemCall(absl::string_view text);
RunTimes ParseSchedule(absl::string_view text);
// The descriptors that an epoll instance watches, from its `fdinfo`.
std::vector<int> ParseEpollTargets(absl::string_view text);
// The group of a cgroup v1 controller, or with "" the group under v2.
std::optional<absl::string_view> FindCgroup(absl::string_view text,
                                            absl::string_view controller);

// The number that follows `name` on the line that starts with it, or 0.
int64_t NumberField(absl::string_view text, absl::string_view name);

std::vector<absl::string_view> SplitAt(absl::string_view text, char separator);

// Whether `word` is among the words of `list`.
bool IsOneOf(absl::string_view word, absl::string_view list);

inline constexpr size_t kLongestTitle = 80;

// What a path means to the process.
enum class FileKind { kNone, kPlain, kExecutable };

// An interpreter's script, module or main class, or the fixed words of a known
// server's title; "" if there is none, or if `comm` says as much. Other
// arguments may be secrets, so in doubt there is no title. It is not yet safe
// to print.
std::string FindTitle(absl::string_view comm, absl::string_view cmdline,
                      absl::FunctionRef<FileKind(absl::string_view)> kind_of);

}  // namespace foster
