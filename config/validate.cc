#include "config/validate.h"

#include "config/text/status.h"

namespace foster {

absl::Status SettingError(const Origins& origins, absl::string_view key,
                          absl::string_view problem) {
  const auto origin = origins.find(key);
  return Error(origin == origins.end() ? key : origin->second, ": ", problem);
}

absl::Status ValidateJob(const JobSettings& job) {
  const auto error = [&job](absl::string_view key, absl::string_view problem) {
    return SettingError(job.origins, key, problem);
  };
  if (!job.stop_input.empty() && !job.pty) {
    return error("StopInput", "it is typed on a terminal; add --pty (PTY=yes)");
  }
  if (job.pty_size && !job.pty) {
    return error("PTYSize", "it sizes a terminal; add --pty (PTY=yes)");
  }
  for (const Step& step : job.stop_ladder) {
    if (step.kind == Step::Kind::kExec && job.exec_stop.empty()) {
      return error("StopLadder", "the exec step needs --exec-stop (ExecStop)");
    }
    if (step.kind == Step::Kind::kInput && job.stop_input.empty()) {
      return error("StopLadder",
                   "the input step needs --stop-input (StopInput) and --pty");
    }
    if (step.kind == Step::Kind::kHangup && !job.pty) {
      return error("StopLadder", "the hangup step needs --pty (PTY=yes)");
    }
  }
  if (job.type == JobType::kOneshot &&
      (!job.ready_path.empty() || !job.ready_exec.empty())) {
    return error(job.ready_path.empty() ? "ReadyExec" : "ReadyPath",
                 "a oneshot job is ready when it exits 0; drop one of the two");
  }
  if (job.type == JobType::kOneshot && job.restart != Restart::kNo) {
    return error("Restart",
                 "a oneshot job runs once; drop Type=oneshot, or retry in the "
                 "command: sh -c 'until COMMAND; do sleep 1; done'");
  }
  return absl::OkStatus();
}

absl::Status ValidateInit(const InitSettings& init) {
  if ((init.control_mode & 0077) != 0 && !init.control_allow) {
    return SettingError(
        init.origins, "ControlMode",
        "this mode lets other users run commands as the main job's user; say "
        "what they may ask with --control-allow (ControlAllow), such as "
        "list,ready or all");
  }
  return absl::OkStatus();
}

absl::Status ValidateRepeat(const Settings& settings) {
  const RepeatSettings& repeat = settings.repeat;
  const JobSettings& job = settings.job;
  if (job.command.words.empty()) {
    return Error("no command; run foster repeat [OPTIONS] -- COMMAND");
  }
  if (!repeat.send &&
      (!repeat.after_file.empty() || !repeat.after_output.empty() ||
       repeat.delay_most > absl::ZeroDuration())) {
    return Error(
        "--after-file, --after-output and --delay say when to send; "
        "add --send SIG");
  }
  if (repeat.send && repeat.send->kind == Step::Kind::kHangup && !job.pty) {
    return Error("--send hangup closes a terminal; add --pty");
  }
  if (!repeat.after_output.empty() && !job.output.empty()) {
    return Error(
        "--after-output cannot see what goes to --output; use --keep "
        "to save output");
  }
  return ValidateJob(job);
}

}  // namespace foster
