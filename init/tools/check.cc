// `foster check`: validates the settings, and prints how each job would stop.
#include <algorithm>
#include <map>

#include "absl/strings/str_join.h"
#include "config/stop_plan.h"
#include "config/text/columns.h"
#include "config/text/status.h"
#include "config/values/time_span.h"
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

// What can come on top of the ladders, up to foster's exit.
std::string ExtrasText(absl::Duration ladders, absl::Duration budget) {
  std::string text =
      absl::StrCat("  plus ", FormatTimeSpan(kKillPatience),
                   " for a job that survives KILL, or ",
                   FormatTimeSpan(kLongestKilling), " if it keeps forking\n");
  if (ladders >= budget) return text;
  absl::StrAppend(
      &text, "  plus 3s if a reader of the events or the log lags\n",
      "  plus LingerSec for children that foster had at its start\n", "  plus ",
      FormatTimeSpan(kNamespaceGrace),
      " as PID 1, for processes that entered the container\n",
      budget == absl::InfiniteDuration()
          ? ""
          : "  The last three end when --stop-within is up.\n");
  return text;
}

std::string WorstCaseText(absl::Duration ladders, absl::Duration budget) {
  const bool limited = budget != absl::InfiniteDuration();
  std::string text = absl::StrCat(
      "Worst-case stop time: ", FormatTimeSpan(std::min(ladders, budget)),
      "\n");
  if (limited) {
    absl::StrAppend(
        &text,
        "  --stop-within (StopWithinSec): every job has its KillSignal by ",
        FormatTimeSpan(budget - LastCallLead(budget)), ", and KILL at ",
        FormatTimeSpan(budget), "\n");
  }
  return absl::StrCat(
      text, ExtrasText(ladders, budget),
      ladders > absl::Seconds(10) && !limited
          ? "Docker kills the container after 10s and Kubernetes after 30s, "
            "unless\n"
            "--stop-timeout or terminationGracePeriodSeconds says more. Where "
            "you set that,\n"
            "set FOSTER_STOP_WITHIN just below it, so that foster kills first "
            "and says why.\n"
          : "");
}

constexpr const char* kDefaultLimitText =
    "The default 90s does not cut a drain that the platform is timing: if "
    "foster is\nPID 1 and the signal came from outside, it waits on for a "
    "process that handled\nthe signal. Set --timeout-stop or --stop-within "
    "for a firm limit.\n";

// The jobs of each turn of the stop, which end at the same time.
using StopTurns = std::multimap<int, const JobSettings*>;

std::string StopReport(const Plan& plan, const StopTurns& turns) {
  const InitSettings& init = plan.init;
  std::vector<Words> rows = {{"JOB", "LADDER", "KILL AFTER", "COMMAND"}};
  std::string together;
  absl::Duration total;
  bool may_wait_on = false;
  for (auto entry = turns.begin(); entry != turns.end();) {
    absl::Duration longest;
    Words names;
    for (const auto end = turns.upper_bound(entry->first); entry != end;
         ++entry) {
      const JobSettings& job = *entry->second;
      const Steps ladder = PlanStop(
          job, OrderInTurn(
                   plan, job.stop_turn, job.timeout_stop.has_value(),
                   {.by_signal = true,
                    .signal = job.role == JobRole::kMain ? MainStopSignal(init)
                                                         : 0}));
      longest = std::max(longest, TimeToKill(ladder));
      may_wait_on |= !job.timeout_stop && job.stop_ladder.empty() &&
                     init.stop_within == absl::InfiniteDuration();
      names.push_back(job.name);
      rows.push_back({job.name, FormatSteps(ladder),
                      FormatTimeSpan(TimeToKill(ladder)),
                      QuoteWords(job.command.words)});
    }
    total += longest;
    if (names.size() == 1) continue;
    absl::StrAppend(&together,
                    "These stop together: ", absl::StrJoin(names, ", "), "\n");
  }
  return absl::StrCat("Jobs stop in this order:\n", Columns(rows, "  "),
                      together, WorstCaseText(total, init.stop_within),
                      may_wait_on ? kDefaultLimitText : "");
}

std::string VariablesText(const VariableNames& names,
                          const Environment& environment) {
  if (names.empty()) return "";
  const auto add_name = [&](std::string* out, const std::string& name) {
    absl::StrAppend(out, name,
                    FindVariable(environment, name) ? "" : " (not set here)");
  };
  return absl::StrCat("These variables must be set at the start: ",
                      absl::StrJoin(names, ", ", add_name), "\n");
}

std::string CheckReport(const Plan& plan) {
  StopTurns turns;
  std::string notes;
  for (auto job = plan.jobs.rbegin(); job != plan.jobs.rend(); ++job) {
    turns.emplace(job->settings.stop_turn, &job->settings);
    if (!job->identity.pending) continue;
    absl::StrAppend(&notes, "job ", job->settings.name,
                    ": its user or group does not exist yet, so a oneshot "
                    "before it must make it\n");
  }
  for (const JobSettings& job : plan.left_out)
    absl::StrAppend(&notes, DescribeLeftOut(job), "\n");
  const JobSpec spawned =
      *SpecForRequest({.name = "(spawned)", .role = JobRole::kSpawned},
                      {.settings = plan.main.settings});
  if (!plan.init.control.empty())
    turns.emplace(kSpawnedStopTurn, &spawned.settings);
  return absl::StrCat(notes, "The settings are valid. ",
                      StopReport(plan, turns));
}

}  // namespace

absl::StatusOr<int> CheckMain(const Flags& flags,
                              const Environment& environment) {
  SetSignalMask({});  // There is nothing to clean up.
  Findings findings;
  absl::StatusOr<Config> config =
      ReadConfig(flags.assignments, flags.rest, environment, &findings);
  if (!findings.errors.empty())
    return Error(absl::StrJoin(findings.errors, "\n"));
  if (!config.ok()) return config.status();
  ASSIGN_OR_RETURN(const Plan plan, MakePlan(*std::move(config)));
  JobTable table(plan.init.max_jobs, !plan.init.control.empty());
  for (const JobSpec& spec : plan.jobs) {
    RETURN_IF_ERROR(table.Reserve(spec.settings).status());
  }
  RETURN_IF_ERROR(Print(VariablesText(findings.variables, environment) +
                        CheckReport(plan)));
  return 0;
}

}  // namespace foster
