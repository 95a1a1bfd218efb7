// What goes out of the engine: it carries out JobLife's actions.
#include "absl/algorithm/container.h"
#include "reaper/job/engine.h"

namespace foster {
namespace {

int CountLiving(const Explanation& explanation) {
  return static_cast<int>(absl::c_count_if(
      explanation.findings,
      [](const Finding& finding) { return !finding.process.IsZombie(); }));
}

}  // namespace

// An action can give JobLife news. The actions for that wait their turn.
void Engine::Perform(const Actions& actions) {
  const bool performing = !pending_.empty();
  pending_.insert(pending_.end(), actions.begin(), actions.end());
  if (performing) return;
  for (size_t next = 0; next < pending_.size();) {
    const Action action = pending_[next++];
    std::visit([this](const auto& one) { Do(one); }, action);
  }
  pending_.clear();
  deadline_.Set(life_.NextDeadline());
}

void Engine::Do(const action::CheckReadiness& /*check*/) {
  if (ready_probe_) ready_probe_->Begin(signaller_.leader());
}

void Engine::Do(const action::AnnounceReady& /*ready*/) {
  CancelReadyProbe();
  sink_(report::Ready{});
}

void Engine::Do(const action::AnnounceEnding& ending) {
  CancelReadyProbe();
  sink_(report::Ending{ending.on_ladder, ending.kill_time});
}

void Engine::Do(const action::ExplainOverdue& overdue) {
  const Explanation left = Examine(absl::InfiniteFuture());
  narrator_.Overdue(overdue.limit, ready_probe_ ? ready_probe_->Awaited() : "",
                    left);
  Perform(life_.Explained(Now(), CountLiving(left)));
}

void Engine::Do(const action::NameLeaks& /*leaks*/) {
  const Explanation left = Examine(absl::InfiniteFuture());
  leak_causes_ = left.AllCauses();
  narrator_.Leaked(left);
  Perform(life_.Explained(Now(), CountLiving(left)));
}

void Engine::Do(const action::NoteFatalSignal& fatal) {
  if (fatal.source == action::NoteFatalSignal::Source::kKeyboard) {
    signaller_.NoteFatalKey(fatal.signal);
  } else {
    signaller_.NoteFatalForward(fatal.signal);
  }
}

void Engine::Do(const action::TakeStep& take) {
  targets_.reset();
  switch (take.step.kind) {
    case Step::Kind::kSignal:
      targets_ = take.targets;
      signaller_.BeginStep(take.step.signal);
      SendWhatIsDue();
      break;
    case Step::Kind::kHangup:
      targets_ = take.targets;
      HangUp(take.targets);
      break;
    case Step::Kind::kExec:
      RunExecStop();
      break;
    case Step::Kind::kInput:
      if (!pty_->Type(spec_.settings.stop_input)) {
        narrator_.Complain(Level::kWarning,
                           "the terminal did not take all of StopInput");
      }
      break;
    case Step::Kind::kWait:
      break;
  }
  narrator_.StepTaken(take.step);
}

void Engine::Do(const action::LookAgain& look) {
  // Looking for new children can be put off, but new targets are a deadline.
  if (std::exchange(targets_, look.targets) == look.targets)
    return sender_.Request();
  SendWhatIsDue();
}

void Engine::Do(const action::Forward& forward) {
  Forward(forward.signal, Round::Kind::kForwarded);
}

void Engine::Do(const action::ReportSlow& slow) {
  narrator_.Slow(Examine(absl::InfiniteFuture()), slow);
}

void Engine::Do(const action::Examine& examine) {
  examined_ = Examine(examine.deadline);
}

void Engine::Do(const action::Kill& kill) {
  // Only a KILL with no warning has to look now, for the shortest time.
  if (!examined_) examined_ = Examine(Now());
  SendWhatIsDue();
  narrator_.StepTaken(SignalStep(SIGKILL));
  narrator_.Killed(*examined_, kill);
}

void Engine::Do(const action::KillAgain& /*again*/) { sender_.Request(); }

void Engine::Do(const action::GiveUp& /*give_up*/) {
  narrator_.GaveUp(Examine(absl::InfiniteFuture()));
}

void Engine::Do(const action::LimitOutput& /*limit*/) {
  if (pty_) pty_->BeginStop();
}

void Engine::Do(const action::FinishOutput& /*finish*/) {
  CancelReadyProbe();
  Callback done = [this] { Perform(life_.OutputDone(Now())); };
  pty_ ? pty_->Finish(std::move(done)) : done();
}

void Engine::Do(const action::DropOutput& /*drop*/) {
  if (pty_) pty_->DropOutput();
}

void Engine::Do(const action::End& end) {
  if (pty_ && pty_->dropped_bytes() > 0)
    narrator_.DroppedOutput(pty_->dropped_bytes());
  sink_(report::Ended{end.end, leak_causes_, narrator_.complaints()});
}

void Engine::RunExecStop() {
  const absl::StatusOr<pid_t> pid =
      exec_stop_spawner_.Spawn({.spec = spec_,
                                .purpose = Launch::Purpose::kExecStop,
                                .main_pid = signaller_.leader()});
  exec_stop_pid_ = pid.value_or(0);
  if (pid.ok()) return;
  narrator_.ExecStopFailed(pid.status().message());
  life_.ExecStopFailed(Now());
}

void Engine::HangUp(const Targets& targets) {
  signaller_.BeginStep(SIGHUP);
  if (pty_->HangUp() == signaller_.leader()) signaller_.NoteLeaderSignalled();
  signaller_.Reach(targets);
}

// Returns the processor time that it took.
absl::Duration Engine::SendWhatIsDue() {
  const absl::Duration before = CpuTime();
  if (life_.killing()) {
    signaller_.KillAll();
  } else if (life_.stopping() && targets_) {
    signaller_.Reach(*targets_);
  }
  if (signaller_.was_denied()) narrator_.Denied();
  return CpuTime() - before;
}

}  // namespace foster
