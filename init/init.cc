#include "init/init.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <memory>

#include "config/text/status.h"
#include "config/validate.h"
#include "init/control/server/server.h"
#include "init/explain/answer.h"
#include "init/supervisor/supervisor.h"
#include "reaper/keeper/keeper_pool.h"
#include "reaper/keeper/local_runner.h"
#include "reaper/keeper/signal_sorter.h"
#include "reaper/os/files.h"
#include "reaper/report/helper.h"
#include "reaper/streams/child_streams.h"

namespace foster {
namespace {

absl::Status Fail(const absl::Status& status, TerminationLog& termination_log) {
  termination_log.Close(absl::StrCat(status.message(), "\n"));
  return status;
}

// Finds the path even in settings that cannot be read as a whole.
std::string FindTerminationLog(const Assignments& flags,
                               const Environment& environment) {
  std::string path(
      FindVariable(environment, "FOSTER_TERMINATION_LOG").value_or(""));
  for (const Assignment& flag : flags) {
    if (absl::string_view(flag.setting->key) == "TerminationLog")
      path = flag.value;
  }
  return path;
}

void AdoptOrphans() {
  const absl::Status status = BecomeSubreaper();
  if (status.ok()) return;
  Log(Level::kWarning, status.message(),
      "; orphans will escape their jobs, unless foster is PID 1 with one "
      "command and no FIFO");
}

std::unique_ptr<JobRunner> MakeRunner(const Plan& plan, ReportQueue& reports,
                                      EventLog& events) {
  // In one process, "no child left" means that the job is empty only if every
  // child is the job's.
  if (plan.init.control.empty() && !plan.init.pause && plan.jobs.size() == 1 &&
      !HasChildren()) {
    if (getpid() != 1) AdoptOrphans();
    return std::make_unique<LocalRunner>(reports);
  }
  // PID 1 adopts orphans anyway, but this shows whether its keepers can.
  AdoptOrphans();
  std::function<void(std::string)> on_stray_event;
  if (!plan.init.events.empty()) {
    on_stray_event = [&events](std::string line) {
      events.Write(std::move(line), Priority::kLow);
    };
  }
  return std::make_unique<KeeperPool>(
      reports, plan.init.log_reaps ? LoggedReaps::kAll : LoggedReaps::kCrashes,
      on_stray_event);
}

// Lets the children that foster had at its start finish. A `tee` on its stdout
// ends only when that closes.
void AwaitBystanders(const JobRunner& runner, absl::Time deadline) {
  if (!runner.HasBystanders()) return;
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    PointAtNull(fd);
  CloseInheritedDescriptors();
  RunLoopUntil([&runner] { return !runner.HasBystanders(); }, deadline);
}

// As PID 1: asks whatever entered the namespace to end, before the kernel
// kills it.
void SweepNamespace(absl::Time deadline) {
  if (getpid() != 1 || kill(-1, SIGTERM) != 0) return;
  kill(-1, SIGCONT);
  // They are not our children, so nothing tells us when they end.
  const auto all_gone = [] { return kill(-1, 0) != 0; };
  while (!all_gone() && Now() < deadline) {
    RunLoopUntil(all_gone, std::min(deadline, Now() + absl::Milliseconds(5)));
  }
}

class Init {
 public:
  Init(Plan plan, Origin origin, TerminationLog& termination_log)
      : plan_(std::move(plan)),
        origin_(std::move(origin)),
        termination_log_(termination_log),
        reports_([this](int64_t id, const Report& report) {
          jobs_.OnReport(id, report);
        }),
        runner_(MakeRunner(plan_, reports_, events_)),
        jobs_(plan_.init, origin_, *runner_, reports_, events_),
        supervisor_(plan_, jobs_, events_, termination_log_),
        signals_(*runner_, [this](int signal, pid_t sender) {
          supervisor_.OnSignal(signal, sender);
        }) {}

  // All that can fail before the first job starts.
  absl::Status Open() {
    const InitSettings& settings = plan_.init;
    RETURN_IF_ERROR(supervisor_.Reserve());
    if (!settings.events.empty()) {
      RETURN_IF_ERROR(About("Events", events_.Open(settings.events)));
    }
    RETURN_IF_ERROR(signals_.Open());
    origin_.several_jobs = !settings.control.empty() || plan_.jobs.size() > 1;
    if (origin_.several_jobs) origin_.RaiseDescriptorLimit();
    if (!settings.control.empty()) {
      origin_.control = origin_.Resolve(settings.control);
      server_ = std::make_unique<ControlServer>(origin_.control, plan_, jobs_,
                                                supervisor_, events_);
      RETURN_IF_ERROR(About("Control", server_->Open()));
    }
    if (settings.parent_death_signal != 0) {
      prctl(PR_SET_PDEATHSIG, settings.parent_death_signal, 0, 0, 0);
    }
    return absl::OkStatus();
  }

  int Run() {
    Callback give_terminal_back;
    if (plan_.main.identity.account || plan_.jobs.size() > 1)
      give_terminal_back = KeepTerminalOwner();
    supervisor_.Begin();
    RunLoopUntil([this] { return supervisor_.done(); });
    AwaitKilledHelpers();
    if (server_) server_->Close();
    if (give_terminal_back) give_terminal_back();

    const int code = supervisor_.verdict().ExitCode();
    termination_log_.Close(supervisor_.verdict().Reason());
    events_.Close(code, supervisor_.budget_end());
    CloseLog(supervisor_.budget_end());
    const absl::Duration linger = plan_.main.settings.linger;
    AwaitBystanders(*runner_,
                    InBudget(linger == absl::InfiniteDuration()
                                 ? TimeToKill(PlanLeakStop(plan_.main.settings))
                                 : linger));
    SweepNamespace(InBudget(kNamespaceGrace));
    return code;
  }

 private:
  absl::Time InBudget(absl::Duration wanted) const {
    return std::min(Now() + wanted, supervisor_.budget_end());
  }

  absl::Status About(absl::string_view key, const absl::Status& status) const {
    return status.ok()
               ? status
               : SettingError(plan_.init.origins, key, status.message());
  }

  Plan plan_;
  Origin origin_;
  TerminationLog& termination_log_;
  EventLog events_;
  ReportQueue reports_;
  std::unique_ptr<JobRunner> runner_;
  Jobs jobs_;
  Supervisor supervisor_;
  SignalSorter signals_;
  std::unique_ptr<ControlServer> server_;
};

}  // namespace

absl::StatusOr<int> RunMain(const Flags& flags,
                            const Environment& environment) {
  absl::StatusOr<Config> config =
      ReadConfig(flags.assignments, flags.rest, environment);
  if (!config.ok()) {
    TerminationLog termination_log(
        FindTerminationLog(flags.assignments, environment));
    return Fail(config.status(), termination_log);
  }
  SetLogVerbosity(config->init.verbosity);
  Origin origin = Origin::Capture(environment, AnswerQuestion);
  origin.stop_within = config->init.stop_within;
  TerminationLog termination_log(origin.Resolve(config->init.termination_log));
  absl::StatusOr<Plan> plan = MakePlan(*std::move(config));
  if (!plan.ok()) return Fail(plan.status(), termination_log);
  // Never destroyed: the exit frees it all faster.
  static Init* const init =
      new Init(*std::move(plan), std::move(origin), termination_log);
  if (const absl::Status status = init->Open(); !status.ok()) {
    return Fail(status, termination_log);
  }
  return init->Run();
}

}  // namespace foster
