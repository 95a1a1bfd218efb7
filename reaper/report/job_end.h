// How a process and a job ended.
#pragma once

#include <optional>
#include <string>

#include "absl/time/time.h"
#include "config/exit_codes.h"
#include "config/settings.h"
#include "config/text/json_writer.h"

namespace foster {

struct ExitStatus {
  int code = -1;   // Set if it exited.
  int signal = 0;  // Set if a signal ended it.

  bool known() const { return code >= 0 || signal != 0; }
  int AsExitCode() const {
    return signal != 0 ? ExitCodeForSignal(signal) : code;
  }
  // "exited with 3", "died of SEGV".
  std::string Describe() const;
  void AddTo(JsonObject& json) const;
};

struct ChildEnd {
  pid_t pid = 0;
  ExitStatus status;
  // These are set only if the observer wanted the details.
  std::string comm;
  absl::Duration cpu;
  int64_t max_rss_kb = 0;
};

// Who is behind a death by KILL.
enum class Killer { kOther, kFoster };

// The time limit that a job has run out of.
enum class Limit { kNone, kRuntime, kStart };

enum class Outcome { kExited, kStopped, kKilled, kUnreapable, kFailed, kLost };

absl::string_view OutcomeName(Outcome outcome);

// Plain data, so that it can cross from a keeper as it is.
struct JobEnd {
  Outcome outcome = Outcome::kFailed;
  ExitStatus leader;
  int status = 0;  // As an exit code.
  int leaked = 0;
  bool empty = true;
  std::optional<Step> last_step;
  absl::Duration stop_time;
  absl::Time when;

  // For a job whose command never began.
  static JobEnd Unstarted(int status);
  // For one whose keeper was killed. `sweep` is the end of what it held.
  static JobEnd Lost(JobEnd sweep, ExitStatus leader);

  bool NeededKill() const { return last_step && last_step->IsKill(); }
  // The fields of the `end` event.
  void AddTo(JsonObject& json) const;
};

// The leader's status as an exit code, with SuccessExitStatus applied.
int JobStatus(const JobSettings& job, ExitStatus leader, Killer killer);

}  // namespace foster
