#include "config/warnings.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "config/validate.h"

namespace foster {
namespace {

// Collects warnings about the settings of one job, or of the init.
class Warner {
 public:
  Warner(const Origins& origins, Words& warnings)
      : origins_(origins), warnings_(warnings) {}

  // It says nothing of a setting that the user did not give.
  void NoEffect(absl::string_view name, absl::string_view why) {
    if (!origins_.contains(name)) return;
    warnings_.push_back(
        absl::StrCat(OriginOf(origins_, name), " has no effect: ", why));
  }

 private:
  const Origins& origins_;
  Words& warnings_;
};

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
                  "it is for steps with no time of their own, and this stop "
                  "has none; drop it");
}

// What holds for a job in any role.
void WarnOfJob(const JobSettings& job, Warner& warner) {
  for (const auto& [key, problem] : DroppedByLadder(job))
    warner.NoEffect(key, problem);
  if (job.type == JobType::kSimple && job.ready_path.empty() &&
      job.ready_exec.empty()) {
    warner.NoEffect(
        "TimeoutStartSec",
        "the job is ready at its exec; add --ready-path or "
        "--ready-exec (ReadyPath, ReadyExec), or use --runtime-max");
  }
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
    warner.NoEffect(name, kPauseHasNoMainJob);
  }
}

void WarnOfRewrites(const Config& config, Warner& warner) {
  const JobSettings& main = config.main;
  for (const auto& [from, to] : config.init.rewrite) {
    const std::string signal = SignalName(from);
    const bool stops = config.init.stop_on.Has(from);
    const auto sends_it = [to = to](const Step& step) {
      return step.signal == to;
    };
    if (stops && to == 0) {
      warner.NoEffect("StopOn", "--rewrite (Rewrite) drops " + signal +
                                    "; take it out of one of them");
    } else if (stops && (main.stop_ladder.empty()
                             ? main.kill_signal.value_or(to) != to
                             : absl::c_none_of(main.stop_ladder, sends_it))) {
      warner.NoEffect(
          "Rewrite",
          absl::StrCat("--kill-signal or --stop-ladder decides the "
                       "stop that ",
                       signal, " begins; put ", SignalName(to), " there"));
    }
  }
}

}  // namespace

Words JobWarnings(const JobSettings& job) {
  Words warnings;
  Warner warner(job.origins, warnings);
  WarnOfJob(job, warner);
  WarnOfStopTimeout(job, warner);
  if (job.restart == Restart::kNo) {
    warner.NoEffect("RestartSec", "it needs Restart=always or on-failure");
  }
  return warnings;
}

Words ConfigWarnings(const Config& config, const Environment& environment) {
  Words warnings = VariableWarnings(environment, kRunScopes);
  Warner of_init(config.init.origins, warnings);
  if (config.init.control.empty()) {
    for (const char* name : {"ControlMode", "ControlAllow", "MaxJobs"})
      of_init.NoEffect(name, "there is no FIFO; add --control PATH (Control)");
  }
  WarnOfRewrites(config, of_init);
  for (const auto* jobs : {&config.file_jobs, &config.left_out}) {
    for (const JobSettings& job : *jobs)
      absl::c_move(JobWarnings(job), std::back_inserter(warnings));
  }
  Warner of_main(config.main.origins, warnings);
  if (config.init.pause) {
    WarnOfPause(config, of_main);
  } else {
    WarnOfJob(config.main, of_main);
    // With a FIFO, it is the default for spawned jobs too.
    if (config.init.control.empty()) WarnOfStopTimeout(config.main, of_main);
  }
  return warnings;
}

Words RepeatWarnings(const Settings& settings, const Environment& environment) {
  Words warnings = VariableWarnings(environment, kJobScope);
  absl::c_move(JobWarnings(settings.job), std::back_inserter(warnings));
  Warner of_job(settings.job.origins, warnings);
  of_job.NoEffect("Essential", "a run ends nothing; use --until-failure");
  of_job.NoEffect("StopDelaySec",
                  "a run gets no stop signal; use --send with --delay");
  const RepeatSettings& repeat = settings.repeat;
  if (!repeat.chaos && repeat.delay_least == repeat.delay_most) {
    Warner(settings.init.origins, warnings)
        .NoEffect("seed",
                  "nothing is drawn; add --chaos, or a range to --delay");
  }
  return warnings;
}

}  // namespace foster
