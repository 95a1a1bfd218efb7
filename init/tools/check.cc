// `foster check`: validates the settings, and prints how each job would stop.
#include "config/stop_plan.h"
#include "config/text/columns.h"
#include "config/text/status.h"
#include "config/values/time_span.h"
#include "init/control/server/spawn_policy.h"
#include "init/supervisor/departure.h"
#include "init/supervisor/job_table.h"
#include "init/supervisor/plan.h"
#include "init/tools/commands.h"
#include "reaper/os/signal_inbox.h"

namespace foster {
namespace {

// The signal that the main job gets when TERM, or else the first signal of
// StopOn, begins the stop; 0 if none does.
int MainStopSignal(const InitSettings& init) {
  const auto after_rewrite = [&init](int signal) {
    return init.stop_on.Has(signal) ? init.AfterRewrite(signal) : 0;
  };
  int found = after_rewrite(SIGTERM);
  for (int signal = 1; found == 0 && signal <= kLastSignal; ++signal) {
    found = after_rewrite(signal);
  }
  return found;
}

std::string WorstCaseText(absl::Duration ladders, absl::Duration budget) {
  const absl::Duration worst = std::min(ladders, budget);
  std::string text =
      absl::StrCat("Worst-case stop time: ", FormatTimeSpan(worst), "\n");
  if (budget != absl::InfiniteDuration()) {
    absl::StrAppend(
        &text,
        "  --stop-within (StopWithinSec): every job has its KillSignal by ",
        FormatTimeSpan(budget - LastCallLead(budget)), ", and KILL at ",
        FormatTimeSpan(budget), "\n");
  }
  absl::StrAppend(&text, "  plus ", FormatTimeSpan(kKillPatience),
                  " if a job survives KILL");
  if (ladders < budget) {
    absl::StrAppend(&text, ",\n  and as PID 1 up to ",
                    FormatTimeSpan(std::min(kNamespaceGrace, budget - ladders)),
                    " for processes that entered the container");
  }
  return absl::StrCat(
      text, "\n",
      worst > absl::Seconds(10) && budget == absl::InfiniteDuration()
          ? "Docker kills the container after 10s and Kubernetes after 30s, "
            "unless\n"
            "--stop-timeout or terminationGracePeriodSeconds says more. Set\n"
            "--stop-within just below that, so that foster kills first and "
            "says why.\n"
          : "");
}

std::string StopReport(const Plan& plan) {
  std::vector<Words> rows = {{"JOB", "LADDER", "KILL AFTER", "COMMAND"}};
  absl::Duration total;
  const auto add = [&](absl::string_view name, const JobSettings& job,
                       int signal) {
    const Steps ladder = PlanStop(job, {.by_signal = true, .signal = signal});
    total += TimeToKill(ladder);
    rows.push_back({std::string(name), FormatSteps(ladder),
                    FormatTimeSpan(TimeToKill(ladder)),
                    QuoteWords(job.command.words)});
  };
  if (!plan.init.pause)
    add(kMainJobName, plan.main.settings, MainStopSignal(plan.init));
  if (!plan.init.control.empty()) {
    add("(spawned)",
        SpecForRequest({.role = JobRole::kSpawned}, plan.main)->settings, 0);
  }
  for (auto job = plan.jobs.rbegin(); job != plan.jobs.rend(); ++job) {
    if (job->settings.role == JobRole::kFile)
      add(job->settings.name, job->settings, 0);
  }
  return absl::StrCat("The settings are valid. Jobs stop in this order:\n",
                      Columns(rows, "  "),
                      WorstCaseText(total, plan.init.stop_within));
}

}  // namespace

absl::StatusOr<int> CheckMain(const Flags& flags,
                              const Environment& environment) {
  SetSignalMask({});  // There is nothing to clean up.
  Config config;
  Plan plan;
  RETURN_IF_ERROR(
      Store(ReadConfig(flags.assignments, flags.rest, environment), config));
  RETURN_IF_ERROR(Store(MakePlan(std::move(config)), plan));
  JobTable table(plan.init.max_jobs, !plan.init.control.empty());
  for (const JobSpec& spec : plan.jobs) {
    RETURN_IF_ERROR(table.Reserve(spec.settings).status());
  }
  RETURN_IF_ERROR(Print(StopReport(plan)));
  return 0;
}

}  // namespace foster
