#include "config/validate.h"

#include "absl/algorithm/container.h"
#include "config/text/status.h"

namespace foster {
namespace {

int StrengthOf(absl::string_view origin) {
  return IsFromFile(origin) ? 0 : IsFromFlag(origin) ? 2 : 1;
}

// With Pause, the main job's settings are left only for spawned jobs.
absl::Status RefuseUnusedByPause(const JobSettings& main, bool has_fifo) {
  const std::pair<const char*, bool> unused[] = {
      {"User", !has_fifo},
      {"Group", !has_fifo},
      {"Capabilities", !has_fifo},
      {"NoNewPrivileges", !has_fifo && main.no_new_privileges},
      {"Environment", true},
      {"EnvironmentFile", true},
      {"ExecStop", true},
      {"RuntimeMaxSec", true}};
  for (const auto& [key, is_unused] : unused) {
    if (is_unused && main.origins.contains(key))
      return SettingError(main.origins, key, kPauseHasNoMainJob);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SettingError(const Origins& origins, absl::string_view key,
                          absl::string_view problem) {
  return Error(OriginOf(origins, key), ": ", problem);
}

std::vector<DroppedStep> DroppedByLadder(const JobSettings& job) {
  std::vector<DroppedStep> dropped;
  const auto check = [&](bool given, const char* key, const Step& wanted) {
    const auto is_it = [&wanted](const Step& step) {
      return step.kind == wanted.kind && step.signal == wanted.signal;
    };
    if (!given || job.stop_ladder.empty() ||
        absl::c_any_of(job.stop_ladder, is_it)) {
      return;
    }
    dropped.push_back(
        {key,
         absl::StrCat("--stop-ladder (StopLadder) has no step for it; add ",
                      FormatSteps({wanted}), " there")});
  };
  check(job.stop_delay > absl::ZeroDuration(), "StopDelaySec",
        {.kind = Step::Kind::kWait, .time = job.stop_delay});
  check(!job.exec_stop.empty(), "ExecStop", {.kind = Step::Kind::kExec});
  check(!job.stop_input.empty(), "StopInput", {.kind = Step::Kind::kInput});
  check(job.kill_signal && job.kill_signal != SIGKILL, "KillSignal",
        SignalStep(job.kill_signal.value_or(0)));
  return dropped;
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
  for (const auto& [key, problem] : DroppedByLadder(job)) {
    // A stronger source may override on purpose, which gets a warning.
    if (StrengthOf(OriginOf(job.origins, "StopLadder")) <=
        StrengthOf(OriginOf(job.origins, key))) {
      return error(key, problem);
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

absl::Status ValidateUnderInit(const JobSettings& job,
                               const InitSettings& init) {
  if (job.role == JobRole::kMain && init.pause)
    return RefuseUnusedByPause(job, !init.control.empty());
  if (job.role == JobRole::kMain && !job.essential &&
      job.origins.contains("Essential")) {
    return SettingError(job.origins, "Essential",
                        "the main job's end always stops everything; make it a "
                        "[Job NAME] and use --pause (Pause=yes)");
  }
  if (job.stop_delay >= init.stop_within) {
    return SettingError(
        job.origins, "StopDelaySec",
        absl::StrCat("it leaves the job no time to stop; make it less than ",
                     OriginOf(init.origins, "StopWithinSec")));
  }
  return ValidateJob(job);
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
