#include "reaper/job/engine.h"

#include <unistd.h>

#include "absl/algorithm/container.h"
#include "config/text/status.h"
#include "reaper/explain/explainer.h"
#include "reaper/explain/explanation_json.h"
#include "reaper/explain/explanation_text.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

// How long the loop may be spent on one explanation.
constexpr absl::Duration kExplainTime = absl::Milliseconds(50);

bool HoldsForeground(pid_t pgid) {
  return tcgetpgrp(STDIN_FILENO) == pgid || tcgetpgrp(STDOUT_FILENO) == pgid ||
         tcgetpgrp(STDERR_FILENO) == pgid;
}

int CountLiving(const Explanation& explanation) {
  if (explanation.findings.empty()) return explanation.complete ? 0 : 1;
  return static_cast<int>(absl::c_count_if(
      explanation.findings,
      [](const Finding& finding) { return !finding.process.IsZombie(); }));
}

}  // namespace

Engine::Engine(JobSpec spec, ReportSink sink, Signaller::ChildLister lister)
    : spec_(std::move(spec)),
      sink_(std::move(sink)),
      life_(spec_.settings, Now()),
      signaller_(
          spec_.settings.kill_mode,
          lister ? std::move(lister) : [this] { return own_children_.List(); }),
      narrator_(spec_, sink_),
      leader_spawner_(
          [this](StartMessage message) { OnStartMessage(std::move(message)); }),
      exec_stop_spawner_([this](const StartMessage& message) {
        if (!message.failure) return;
        narrator_.Complain(Level::kError,
                           "ExecStop: " + message.failure->message);
      }),
      deadline_([this] { Perform(life_.Tick(Now())); }),
      look_again_([this] { return LookAgain(); }) {}

void Engine::Start() {
  const JobSettings& job = spec_.settings;
  if (!job.ready_path.empty()) {
    ready_probe_.emplace(spec_.origin->Resolve(job.ready_path), spec_.identity,
                         [this] { BecomeReady(); });
  }
  const absl::StatusOr<pid_t> leader = SpawnLeader();
  if (!leader.ok()) return FailToStart(leader.status());
  signaller_.SetLeader(*leader);
  Tell(Report::Kind::kStarted, *leader);
  narrator_.reaps().BeginWatchingMemory();
  Perform({});
}

void Engine::FailToStart(const absl::Status& cause) {
  OnStartMessage(
      {.failure = StartFailure{.message = std::string(cause.message())}});
  OnDrained(false);
}

void Engine::StopStrays(absl::Time kill_by) {
  const absl::Time now = Now();
  Perform(life_.Stop(now, {}));
  Perform(life_.Stop(now, {.timeout = kill_by - now}));
}

void Engine::Handle(const Command& command) {
  // Commands come in batches, and a deadline must not wait for the last one.
  if (Now() >= life_.NextDeadline()) Perform(life_.Tick(Now()));
  // The job may be empty, with only its output still to be written.
  if (pty_ && (command.kind == Command::Kind::kStop ||
               command.kind == Command::Kind::kKill)) {
    pty_->BeginStop();
  }
  switch (command.kind) {
    case Command::Kind::kStop:
      // To a job that is stopping already, a stop signal is a later one.
      if (life_.stopping() && command.order.signal != 0) {
        Forward(command.order.signal, false);
      }
      return Perform(life_.Stop(Now(), command.order));
    case Command::Kind::kKill:
      return Perform(life_.Kill(Now()));
    case Command::Kind::kForward:
      return Forward(command.signal, false);
    case Command::Kind::kProvoke:
      return Provoke(command.signal);
    case Command::Kind::kResume:
      return signaller_.ContinueLeaderGroup();
    case Command::Kind::kExplain: {
      const Explanation found = Examine(Now() + kExplainTime);
      return sink_({.head = {.kind = Report::Kind::kExplained,
                             .number = command.token,
                             .causes = found.AllCauses()},
                    .json = ProcessesJson(found, kMostListedProcesses),
                    .text = ExplanationText(found)});
    }
  }
}

bool Engine::WantsDetails(ExitStatus status) const {
  return spec_.wants_events || narrator_.reaps().WantsDetails(status);
}

void Engine::OnChildEnded(const ChildEnd& child) {
  const bool is_leader = child.pid == signaller_.leader();
  const bool is_exec_stop = child.pid == exec_stop_pid_;
  // Before the leader is forgotten: whether it exec'd comes first.
  if (is_leader) leader_spawner_.Poll();
  signaller_.Forget(child.pid);
  narrator_.Reaped(child, !is_leader && !is_exec_stop, sent_kill_);
  if (is_leader) OnLeaderEnded(child);
  if (!is_exec_stop) return;
  exec_stop_pid_ = 0;
  exec_stop_spawner_.Poll();
  if (child.status.code > 0) {
    Log(Level::kWarning, LogPrefix(spec_.settings), "ExecStop ",
        child.status.Describe());
  }
  life_.ExecStopEnded();
}

void Engine::OnChildStopped(pid_t pid, int signal) {
  if (pid == signaller_.leader() && spec_.is_main() && !pty_) {
    Tell(Report::Kind::kSuspended, signal);
  }
}

void Engine::OnDrained(bool any_left) {
  Perform(life_.ChildrenSeen(Now(), any_left));
}

absl::StatusOr<pid_t> Engine::SpawnLeader() {
  if (spec_.settings.pty) RETURN_IF_ERROR(Store(Pty::Create(), pty_));
  return leader_spawner_.Spawn(
      {.spec = spec_,
       .pty_slave = pty_ ? pty_->slave() : -1,
       .exec_is_awaited = spec_.wants_ready || pty_ || ready_probe_});
}

void Engine::OnStartMessage(StartMessage message) {
  if (message.failure) {
    failed_status_ = message.failure->status;
    ready_probe_.reset();
    return narrator_.Complain(Level::kError, message.failure->message);
  }
  if (pty_) pty_->StartOutput(std::move(message.descriptor));
  if (!message.closed) return;
  if (ready_probe_) {
    ready_probe_->Check();
  } else if (spec_.settings.type == JobType::kSimple) {
    BecomeReady();
  }
}

void Engine::OnLeaderEnded(const ChildEnd& child) {
  leader_status_ = child.status;
  narrator_.LeaderEnded(child, sent_kill_);
  if (ready_probe_) ready_probe_->Check();
  if (spec_.settings.type == JobType::kOneshot && !failed_status_ &&
      JobStatus(spec_.settings, child.status, sent_kill_) == 0) {
    BecomeReady();
  }
  sink_({.head = {.kind = Report::Kind::kLeaderEnded,
                  .end = {.leader = child.status}}});
  Perform(life_.LeaderEnded(Now(), DiedOfStopSignal(child)));
}

bool Engine::DiedOfStopSignal(const ChildEnd& child) {
  const int signal = child.status.signal;
  if (!spec_.is_main() || life_.stopping()) return false;
  const bool from_keyboard =
      (signal == SIGINT || signal == SIGQUIT) && HoldsForeground(child.pid);
  if (!from_keyboard && !forwarded_.Has(signal)) return false;
  const bool to_group =
      !forwarded_.Has(signal) || spec_.settings.kill_mode == KillMode::kGroup;
  signaller_.AssumeSent(signal, to_group ? child.pid : 0);
  return true;
}

void Engine::BecomeReady() {
  ready_probe_.reset();
  if (ending_) return;
  life_.BecameReady();
  Tell(Report::Kind::kReady);
  Perform({});
}

void Engine::Perform(const Actions& actions) {
  for (const Action action : actions) PerformOne(action);
  deadline_.Set(life_.NextDeadline());
}

void Engine::PerformOne(Action action) {
  const absl::Time now = Now();
  switch (action) {
    case Action::kAnnounceEnding:
      if (!std::exchange(ending_, true)) narrator_.LimitHit(life_.limit_hit());
      ready_probe_.reset();
      if (pty_ && life_.stopping()) pty_->BeginStop();
      return sink_(
          {.head = {.kind = Report::Kind::kEnding, .time = life_.KillTime()}});
    case Action::kNameLeaks: {
      const Explanation left = Examine(now + kExplainTime);
      leaked_ = CountLiving(left);
      leak_causes_ = left.AllCauses();
      if (leaked_ > 0) narrator_.Leaked(left, leaked_);
      return;
    }
    case Action::kTakeStep:
      return TakeStep(life_.step());
    case Action::kResumeStep:
      if (life_.step().IsKill()) return TakeStep(life_.step());
      signaller_.ResumeStep(life_.step().signal);
      LookAgain();
      return narrator_.StepTaken(life_.step());
    case Action::kLookAgain:
      return look_again_.Request();
    case Action::kReportSlow:
      return narrator_.Slow(Examine(now + kExplainTime),
                            now - life_.stop_began(), life_.KillTime() - now);
    case Action::kExamine:
      examined_ = Examine(now + (life_.KillTime() - now) / 2);
      return;
    case Action::kEnd:
      return End();
  }
}

void Engine::TakeStep(const Step& step) {
  if (step.IsKill()) {
    // Only a KILL with no warning has to look now, and then at few processes.
    if (!examined_) examined_ = Examine(Now());
    sent_kill_ = true;
    LookAgain();
    narrator_.StepTaken(step);
    return narrator_.Killed(*examined_, Now() - life_.stop_began());
  }
  if (step.kind == Step::Kind::kSignal) {
    signaller_.BeginStep(step.signal);
    LookAgain();
  } else if (step.kind == Step::Kind::kHangup) {
    HangUp();
  } else if (step.kind == Step::Kind::kExec) {
    RunExecStop();
  } else if (step.kind == Step::Kind::kInput &&
             !pty_->Type(spec_.settings.stop_input)) {
    narrator_.Complain(Level::kWarning,
                       "the terminal did not take all of StopInput");
  }
  narrator_.StepTaken(step);
}

void Engine::RunExecStop() {
  const absl::StatusOr<pid_t> pid = exec_stop_spawner_.Spawn(
      {.spec = spec_, .is_leader = false, .main_pid = signaller_.leader()});
  exec_stop_pid_ = pid.value_or(0);
  if (pid.ok()) return;
  narrator_.Complain(Level::kError,
                     absl::StrCat("ExecStop: ", pid.status().message()));
  life_.ExecStopFailed(Now());
}

void Engine::HangUp() {
  signaller_.BeginStep(SIGHUP);
  if (pty_->HangUp() == signaller_.leader()) signaller_.NoteLeaderSignalled();
  signaller_.Reach(life_.ReachesAdopted(Now()));
}

void Engine::Forward(int signal, bool with_snapshot) {
  signaller_.Forward(signal, with_snapshot);
  forwarded_.Add(signal);
  sent_kill_ |= signal == SIGKILL;
  if (signaller_.was_denied()) narrator_.Denied();
}

void Engine::Provoke(int signal) {
  if (ending_ && spec_.settings.role == JobRole::kRepeated) return;
  const absl::Time now = Now();
  if (signal != 0) Forward(signal, true);
  if (signal == 0 && pty_) HangUp();
  sink_({.head = {.kind = Report::Kind::kProvoked, .time = now}});
}

absl::Duration Engine::LookAgain() {
  if (!life_.stopping()) return absl::ZeroDuration();
  const absl::Duration before = CpuTime();
  if (life_.step().IsKill()) {
    signaller_.KillAll();
  } else if (life_.StepSignals()) {
    signaller_.Reach(life_.ReachesAdopted(Now()));
  }
  if (signaller_.was_denied()) narrator_.Denied();
  return CpuTime() - before;
}

Explanation Engine::Examine(absl::Time deadline) const {
  if (!ProcIsOurs()) return {};
  if (!sent_kill_) deadline = std::min(deadline, life_.KillTime());
  const SignalHistory& history = signaller_.history();
  return Explain({.roots = signaller_.Children(),
                  .signal = history.signal(),
                  .history = &history,
                  .job = &spec_.settings,
                  .deadline = deadline});
}

void Engine::End() {
  const JobSettings& job = spec_.settings;
  JobEnd end = life_.End(Now());
  if (!end.empty) narrator_.GaveUp(Examine(Now() + kExplainTime));
  ready_probe_.reset();
  end.leader = leader_status_;
  end.leaked = leaked_;
  end.status = JobStatus(job, leader_status_, sent_kill_);
  if (failed_status_) {
    end = {.outcome = Outcome::kFailed,
           .status = *failed_status_,
           .when = end.when};
  } else if (life_.limit_hit() != JobLife::Limit::kNone) {
    const bool runtime = life_.limit_hit() == JobLife::Limit::kRuntime;
    end.status = runtime ? kExitTimedOut : kExitFosterError;
  }
  Callback report = [this, end] {
    if (pty_ && pty_->dropped_bytes() > 0)
      narrator_.DroppedOutput(pty_->dropped_bytes());
    sink_({.head = {.kind = Report::Kind::kEnded,
                    .causes = leak_causes_,
                    .end = end},
           .text = narrator_.complaints()});
  };
  pty_ ? pty_->Finish(std::move(report)) : report();
}

void Engine::Tell(Report::Kind kind, int64_t number) {
  sink_({.head = {.kind = kind, .number = number}});
}

}  // namespace foster
