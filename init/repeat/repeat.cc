// `foster repeat`: runs a command many times, to catch a flake.
#include <fcntl.h>
#include <unistd.h>

#include <climits>

#include "config/load.h"
#include "config/text/printable.h"
#include "config/validate.h"
#include "config/warnings.h"
#include "init/explain/answer.h"
#include "init/repeat/conditions.h"
#include "init/repeat/repeater.h"
#include "init/repeat/report.h"
#include "init/repeat/result_caches.h"
#include "init/repeat/run_files.h"
#include "init/tools/commands.h"
#include "reaper/os/files.h"
#include "reaper/os/safe_path.h"
#include "reaper/os/signal_inbox.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

constexpr int kDefaultRuns = 100;

absl::StatusOr<Settings> ReadSettings(const Flags& flags,
                                      const Environment& environment) {
  Settings settings;
  settings.job.name = "run";
  settings.job.role = JobRole::kRepeated;
  settings.job.command = {flags.rest};
  RETURN_IF_ERROR(ApplyEnvironmentAndFlags(environment, kJobScope,
                                           flags.assignments, settings));
  RETURN_IF_ERROR(ValidateRepeat(settings));
  for (const std::string& warning : RepeatWarnings(settings, environment))
    LogText(Level::kWarning, warning);
  RepeatSettings& repeat = settings.repeat;
  JobSettings& job = settings.job;
  // A test that sends a signal sends it to a group, as a terminal does.
  if (repeat.send && !job.origins.contains("KillMode"))
    job.kill_mode = KillMode::kGroup;
  // Without this, the step `dump` gets no stacks from Python.
  if (!FindVariable(environment, "PYTHONFAULTHANDLER"))
    job.environment.insert(job.environment.begin(), "PYTHONFAULTHANDLER=1");
  if (repeat.chaos && !ProcIsOurs())
    return Error("--chaos finds processes in /proc; mount this namespace's");
  if (!repeat.runs && !repeat.duration && !repeat.until_failure)
    repeat.runs = kDefaultRuns;
  if (!repeat.seed) {
    repeat.seed =
        absl::ToInt64Microseconds(ReadClock(CLOCK_REALTIME)) % INT_MAX;
  }
  return settings;
}

// Better now than after an hour of runs.
absl::Status CheckDestinations(const RepeatSettings& repeat) {
  if (!repeat.keep.empty()) {
    RETURN_IF_ERROR(MakeDirectories(repeat.keep).status());
    const Fd keep = OpenSafely(repeat.keep, O_PATH | O_DIRECTORY);
    if (!keep || faccessat(keep.get(), ".", W_OK, 0) != 0) {
      return SystemError("--keep: cannot write in ", Quoted(repeat.keep));
    }
  }
  if (!repeat.json.empty() &&
      !OpenSafely(repeat.json, O_WRONLY | O_CREAT | O_NONBLOCK)) {
    return SystemError("--json: cannot write ", Quoted(repeat.json));
  }
  return absl::OkStatus();
}

// Returns the exit code, if something other than the tally decides it.
absl::StatusOr<std::optional<int>> Repeat(const RepeatSettings& repeat,
                                          JobSpec spec,
                                          const std::string& scratch,
                                          Tally& tally) {
  RETURN_IF_ERROR(TurnOffGoTestCache(scratch, spec));
  Load load;
  RETURN_IF_ERROR(load.Start(repeat.load));
  Repeater repeater(repeat, std::move(spec), scratch, load, tally);
  repeater.RunAll();
  if (const std::optional<StartFailure>& failure = repeater.failure()) {
    LogText(Level::kError, failure->message);
    return failure->status;
  }
  if (repeater.interrupted_by() != 0)
    return ExitCodeForSignal(repeater.interrupted_by());
  return std::nullopt;
}

}  // namespace

absl::StatusOr<int> RepeatMain(const Flags& flags,
                               const Environment& environment) {
  ASSIGN_OR_RETURN(const Settings settings, ReadSettings(flags, environment));
  const RepeatSettings& repeat = settings.repeat;
  Origin origin = Origin::Capture(environment, AnswerQuestion);
  origin.RaiseDescriptorLimit();
  JobSpec spec = {.settings = settings.job,
                  .traits = TraitsOf(settings.job),
                  .origin = &origin};
  ASSIGN_OR_RETURN(spec.identity, ResolveIdentity(settings.job));
  if (repeat.cpus > 0) RETURN_IF_ERROR(PinToProcessors(repeat.cpus));
  RETURN_IF_ERROR(CheckDestinations(repeat));
  const std::string temporary(FindVariable(environment, "TMPDIR").value_or(""));
  ASSIGN_OR_RETURN(
      const std::string scratch,
      MakeScratchRoot(temporary.empty() ? "/tmp" : origin.Resolve(temporary)));

  Tally tally(repeat);
  // A keeper is refused this just as its parent is.
  if (const absl::Status status = BecomeSubreaper(); !status.ok()) {
    Log(Level::kWarning, status.message(),
        ", so repeat cannot tell whether a run leaks; use a foster that is "
        "built "
        "for this machine, with no emulator");
    tally.DoubtLeaks();
  }
  const absl::Time began = Now();
  const absl::StatusOr<std::optional<int>> cut_short =
      Repeat(repeat, spec, scratch, tally);
  // Each run's directory has had its warning.
  RemoveScratchRoot(scratch);
  if (!cut_short.ok()) return cut_short.status();
  absl::Status written;
  if (!repeat.json.empty())
    written = WriteFile(repeat.json, ReportJson(tally, repeat));
  // timeout(1) sends its signal twice, and a late copy must not cost the
  // report.
  DiscardPendingSignals();
  written.Update(Print(ReportText(tally, repeat, flags, Now() - began)));
  RETURN_IF_ERROR(written);
  return cut_short->value_or(tally.bad() == 0 ? 0 : 1);
}

}  // namespace foster
