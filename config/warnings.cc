#include "config/warnings.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "config/shell_syntax.h"

namespace foster {
namespace {

// Collects warnings about the settings of one job, or of the init.
class Warner {
 public:
  Warner(const Origins& origins, Words& warnings)
      : origins_(origins), warnings_(warnings) {}

  // Both say nothing of a setting that the user did not give.
  void Warn(absl::string_view name, absl::string_view text) {
    if (text.empty()) return;
    if (const auto origin = origins_.find(name); origin != origins_.end()) {
      warnings_.push_back(absl::StrCat(origin->second, " ", text));
    }
  }
  void NoEffect(absl::string_view name, absl::string_view why) {
    if (origins_.contains(name)) Warn(name, absl::StrCat("has no effect", why));
  }

 private:
  const Origins& origins_;
  Words& warnings_;
};

void AppendAll(const Words& more, Words& warnings) {
  warnings.insert(warnings.end(), more.begin(), more.end());
}

bool LadderHas(const Steps& ladder, Step::Kind kind, int signal = 0) {
  return absl::c_any_of(ladder, [kind, signal](const Step& step) {
    return step.kind == kind && step.signal == signal;
  });
}

// A ladder that is spelled out replaces the steps that other settings add.
void WarnOfLadder(const JobSettings& job, Warner& warner) {
  const Steps& ladder = job.stop_ladder;
  if (ladder.empty()) return;
  const auto lacks = [&warner](absl::string_view name, absl::string_view step) {
    warner.NoEffect(name, absl::StrCat(" on the steps of --stop-ladder "
                                       "(StopLadder); add ",
                                       step, " to them"));
  };
  if (job.stop_delay > absl::ZeroDuration()) lacks("StopDelaySec", "wait:TIME");
  if (!job.exec_stop.empty() && !LadderHas(ladder, Step::Kind::kExec)) {
    lacks("ExecStop", "exec");
  }
  if (!job.stop_input.empty() && !LadderHas(ladder, Step::Kind::kInput)) {
    lacks("StopInput", "input");
  }
  if (job.kill_signal &&
      !LadderHas(ladder, Step::Kind::kSignal, *job.kill_signal)) {
    lacks("KillSignal", SignalName(*job.kill_signal));
  }
}

bool UsesStopTimeout(const JobSettings& job) {
  if (job.stop_ladder.empty()) {
    return job.kill_signal != SIGKILL || !job.exec_stop.empty() ||
           !job.stop_input.empty();
  }
  return absl::c_any_of(job.stop_ladder, [](const Step& step) {
    return !step.time && !step.IsKill();
  });
}

void WarnOfStopTimeout(const JobSettings& job, Warner& warner) {
  if (UsesStopTimeout(job)) return;
  warner.NoEffect("TimeoutStopSec",
                  ": it is for steps with no time of their own, and this stop "
                  "has none; drop it");
}

bool LooksLikeAddress(absl::string_view path) {
  if (absl::StrContains(path, "://")) return true;
  const absl::string_view port = path.substr(path.rfind(':') + 1);
  return !absl::StrContains(path, '/') && !port.empty() &&
         port.find_first_not_of("0123456789") == absl::string_view::npos;
}

void WarnOfReadiness(const JobSettings& job, Warner& warner) {
  if (LooksLikeAddress(job.ready_path)) {
    warner.Warn("ReadyPath",
                "is a file or a unix socket, never a network address; for a "
                "port, use --ready-exec (ReadyExec) with a client");
  }
  if (job.type == JobType::kSimple && job.ready_path.empty() &&
      job.ready_exec.empty()) {
    warner.NoEffect(
        "TimeoutStartSec",
        ": the job is ready at its exec; add --ready-path or "
        "--ready-exec (ReadyPath, ReadyExec), or use --runtime-max");
  } else if (job.timeout_start > job.runtime_max) {
    warner.NoEffect("TimeoutStartSec",
                    ": --runtime-max (RuntimeMaxSec) runs out first; raise it");
  }
}

auto CommandsOf(const JobSettings& job) {
  std::vector<std::pair<const char*, CommandLine>> lines = {
      {"ExecStart", job.command}};
  for (const CommandLine& line : job.exec_stop)
    lines.emplace_back("ExecStop", line);
  for (const CommandLine& line : job.ready_exec)
    lines.emplace_back("ReadyExec", line);
  return lines;
}

// What systemd or a shell would read is plain text here.
void WarnOfSyntax(const JobSettings& job, Warner& warner) {
  for (const auto& [key, line] : CommandsOf(job)) {
    if (line.has_variables && !line.words.empty() &&
        line.words[0].find_first_of("@+!:") == 0) {
      warner.Warn(key,
                  "starts with a prefix of systemd's, and foster has only -; "
                  "remove it");
    }
    warner.Warn(key, UnreadShellSyntax(line));
  }
  if (job.workdir == "~" || absl::StartsWith(job.workdir, "~/") ||
      absl::StartsWith(job.workdir, "-/")) {
    warner.Warn("WorkingDirectory",
                "takes neither ~ nor a leading -; write the whole path");
  }
}

// What holds for a job in any role.
void WarnOfJob(const JobSettings& job, Warner& warner) {
  WarnOfLadder(job, warner);
  WarnOfReadiness(job, warner);
  WarnOfSyntax(job, warner);
}

// For the jobs of an init's own settings, whose environment is known.
void WarnOfVariables(const JobSettings& job, const Environment& environment,
                     Warner& warner) {
  for (const auto& [key, line] : CommandsOf(job))
    warner.Warn(key, EmptiedShellVariable(line, job, environment));
  warner.Warn("Environment", UnexpandedValue(job.environment));
}

// With no main job, its settings are left only as those of spawned jobs.
void WarnOfPause(const Config& config, Warner& warner) {
  constexpr absl::string_view kInherited[] = {
      "User", "Group", "Capabilities", "NoNewPrivileges", "TimeoutStopSec"};
  for (const auto& [name, origin] : config.main.origins) {
    // Children that foster had at its start get LingerSec.
    if (name == "LingerSec" || (!config.init.control.empty() &&
                                absl::c_linear_search(kInherited, name))) {
      continue;
    }
    warner.NoEffect(name,
                    ": --pause (Pause) means no main job; give it to the job "
                    "itself, in its [Job NAME] or its spawn request");
  }
}

void WarnOfMain(const Config& config, Warner& warner) {
  const JobSettings& main = config.main;
  WarnOfJob(main, warner);
  // With a FIFO, it is the default for spawned jobs too.
  if (config.init.control.empty()) WarnOfStopTimeout(main, warner);
  if (!main.essential) {
    warner.NoEffect("Essential",
                    ": the main job's end always stops everything; make it a "
                    "[Job NAME] and use --pause (Pause=yes)");
  }
  if (main.type == JobType::kOneshot && !main.timeout_start &&
      config.init.control.empty() && config.init.events.empty()) {
    warner.NoEffect("Type",
                    ": nothing waits for the main job to be ready; drop it");
  }
}

void WarnOfStopDelay(const InitSettings& init, const JobSettings& job,
                     Warner& warner) {
  if (job.stop_delay == absl::ZeroDuration()) return;
  if (init.stop_on.bits == 0) {
    warner.NoEffect(
        "StopDelaySec",
        ": it follows a stop signal; name one in --stop-on (StopOn)");
  } else if (job.stop_delay >= init.stop_within) {
    warner.Warn("StopDelaySec",
                "will be cut short; make it less than --stop-within "
                "(StopWithinSec)");
  }
}

void WarnOfControl(const InitSettings& init, Warner& warner) {
  if (init.control.empty()) {
    for (const char* name : {"ControlMode", "ControlAllow", "MaxJobs"}) {
      warner.NoEffect(name, " without a FIFO; add --control PATH (Control)");
    }
  } else if (init.control_allow &&
             !init.control_allow->test(static_cast<size_t>(Verb::kSpawn))) {
    warner.NoEffect("MaxJobs",
                    " unless --control-allow (ControlAllow) has spawn");
  }
}

void WarnOfRewrites(const Config& config, Warner& warner) {
  const JobSettings& main = config.main;
  for (const auto& [from, to] : config.init.rewrite) {
    const std::string signal = SignalName(from);
    const bool stops = config.init.stop_on.Has(from);
    if (from == to) {
      warner.NoEffect("Rewrite",
                      absl::StrCat(" on ", signal, "; drop that pair"));
    } else if (stops && to == 0) {
      warner.NoEffect("StopOn",
                      absl::StrCat(" on ", signal,
                                   ", which --rewrite (Rewrite) drops; take it "
                                   "out of one of them"));
    } else if (stops &&
               (main.stop_ladder.empty()
                    ? main.kill_signal.value_or(to) != to
                    : !LadderHas(main.stop_ladder, Step::Kind::kSignal, to))) {
      warner.NoEffect(
          "Rewrite",
          absl::StrCat(" on the stop that ", signal, " begins; put ",
                       SignalName(to),
                       " in --kill-signal or --stop-ladder, which decide it"));
    }
  }
}

void WarnOfInit(const Config& config, Warner& warner) {
  WarnOfControl(config.init, warner);
  WarnOfRewrites(config, warner);
  if (config.init.log_reaps && config.init.verbosity < 0) {
    warner.Warn("quiet", "hides the lines of -w; drop one of the two");
  }
}

void WarnOfRuns(const Settings& settings, Warner& warner) {
  const JobSettings& job = settings.job;
  WarnOfJob(job, warner);
  WarnOfStopTimeout(job, warner);
  if (job.essential) {
    warner.NoEffect("Essential", " on a run; use --until-failure");
  }
  if (job.stop_delay > absl::ZeroDuration()) {
    warner.NoEffect("StopDelaySec", " on a run; use --send with --delay");
  }
  if (job.type == JobType::kOneshot && !job.timeout_start) {
    warner.Warn("Type",
                "only keeps a run from being ready, which --send waits for; "
                "drop it");
  }
}

}  // namespace

Words JobWarnings(const JobSettings& job) {
  Words warnings = job.replaced;
  Warner warner(job.origins, warnings);
  WarnOfJob(job, warner);
  WarnOfStopTimeout(job, warner);
  if (job.role == JobRole::kFile && job.essential &&
      job.type == JobType::kOneshot) {
    warner.Warn("Essential",
                "stops everything as soon as this oneshot job is done; drop "
                "it, since a failure ends the start anyway");
  }
  if (job.restart == Restart::kNo) {
    warner.NoEffect("RestartSec", " without Restart=always or on-failure");
  }
  return warnings;
}

Words ConfigWarnings(const Config& config, const Environment& environment) {
  Words warnings = VariableWarnings(environment, kRunScopes);
  AppendAll(config.init.replaced, warnings);
  Warner of_init(config.init.origins, warnings);
  WarnOfInit(config, of_init);
  for (const JobSettings& job : config.file_jobs) {
    AppendAll(JobWarnings(job), warnings);
    Warner of_job(job.origins, warnings);
    WarnOfStopDelay(config.init, job, of_job);
    WarnOfVariables(job, environment, of_job);
  }
  for (const JobSettings& job : config.left_out)
    AppendAll(JobWarnings(job), warnings);
  AppendAll(config.main.replaced, warnings);
  Warner of_main(config.main.origins, warnings);
  if (config.init.pause) {
    WarnOfPause(config, of_main);
  } else {
    WarnOfMain(config, of_main);
    WarnOfStopDelay(config.init, config.main, of_main);
    WarnOfVariables(config.main, environment, of_main);
  }
  return warnings;
}

Words RepeatWarnings(const Settings& settings, const Environment& environment) {
  Words warnings = VariableWarnings(environment, kJobScope);
  AppendAll(settings.init.replaced, warnings);
  AppendAll(settings.job.replaced, warnings);
  Warner of_job(settings.job.origins, warnings);
  WarnOfRuns(settings, of_job);
  const RepeatSettings& repeat = settings.repeat;
  if (!repeat.chaos && repeat.delay_least == repeat.delay_most) {
    Warner(settings.init.origins, warnings)
        .NoEffect("seed",
                  ": nothing is drawn; add --chaos, or a range to --delay");
  }
  return warnings;
}

}  // namespace foster
