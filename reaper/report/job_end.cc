#include "reaper/report/job_end.h"

#include "absl/strings/str_cat.h"

namespace foster {

std::string ExitStatus::Describe() const {
  if (!known()) return "has no status";
  return signal != 0 ? absl::StrCat("died of ", SignalName(signal))
                     : absl::StrCat("exited with ", code);
}

void ExitStatus::AddTo(JsonObject& json) const {
  if (signal != 0) json.String("signal", SignalName(signal));
  if (code >= 0) json.Int("code", code);
}

absl::string_view OutcomeName(Outcome outcome) {
  switch (outcome) {
    case Outcome::kExited:
      return "exited";
    case Outcome::kStopped:
      return "stopped";
    case Outcome::kKilled:
      return "killed";
    case Outcome::kUnreapable:
      return "unreapable";
    case Outcome::kFailed:
      return "failed";
    case Outcome::kLost:
      break;
  }
  return "lost";
}

void JobEnd::AddTo(JsonObject& json) const {
  json.String("outcome", OutcomeName(outcome));
  leader.AddTo(json);
  json.Int("status", status).Int("leaked", leaked).Bool("empty", empty);
  if (last_step) {
    json.String("step", StepName(*last_step))
        .Int("stop_ms", absl::ToInt64Milliseconds(stop_time));
  }
}

JobEnd JobEnd::Unstarted(int status) {
  return {.outcome = Outcome::kFailed, .status = status};
}

JobEnd JobEnd::Lost(JobEnd sweep, ExitStatus leader) {
  sweep.outcome = Outcome::kLost;
  sweep.leader = leader;
  sweep.status = kExitFosterError;
  return sweep;
}

int JobStatus(const JobSettings& job, ExitStatus leader, Killer killer) {
  if (!leader.known()) return ExitCodeForSignal(SIGKILL);
  const int code = leader.AsExitCode();
  // A shell reports its child's death by a signal as 128 plus the signal.
  const int signal = code - ExitCodeForSignal(0);
  if (signal == SIGKILL && killer == Killer::kFoster) return code;
  const bool success =
      job.command.may_fail || job.success_codes[code] ||
      (signal <= kLastSignal && job.success_signals.Has(signal));
  return success ? 0 : code;
}

}  // namespace foster
