// What goes out of the engine: it carries out JobLife's actions.
#include "reaper/job/engine.h"
#include "reaper/report/brief.h"

namespace foster {
namespace {

constexpr absl::Duration kTimeForSlowStop = absl::Seconds(1);

}  // namespace

// Carrying out an action can call JobLife, which may return more actions. Those
// join the end of the queue.
void Engine::Perform(const Actions& actions) {
  const bool performing = !pending_.empty();
  pending_.insert(pending_.end(), actions.begin(), actions.end());
  if (performing) return;
  for (size_t next = 0; next < pending_.size();) {
    const Action action = pending_[next++];
    std::visit([this](const auto& one) { Handle(one); }, action);
  }
  pending_.clear();
  deadline_.Set(life_.NextDeadline());
}

void Engine::Handle(const action::CheckReadiness& /*check*/) {
  if (ready_probe_) ready_probe_->Begin(signaller_.leader());
}

void Engine::Handle(const action::AnnounceReady& /*ready*/) {
  CancelReadyProbe();
  for_deadline_.Cancel();
  sink_(report::Ready{});
}

void Engine::Handle(const action::AnnounceEnding& ending) {
  CancelReadyProbe();
  sink_(report::Ending{ending.on_ladder, ending.kill_time});
}

void Engine::Handle(const action::Examine& examine) {
  for_deadline_.Begin(examine.due);
}

void Engine::Handle(const action::ReportOverdue& overdue) {
  streams_.Hurry();
  narrator_.Overdue(overdue.limit, ready_probe_ ? ready_probe_->Awaited() : "",
                    for_deadline_.End());
}

void Engine::Handle(const action::ReportLeaks& /*leaks*/) {
  const Answer answer = for_deadline_.End();
  const Snapshot living = LivingProcesses(signaller_.Children());
  leaked_ = static_cast<int>(living.processes.size());
  leak_causes_ = answer.causes;
  narrator_.Leaked(living.processes, answer);
}

void Engine::Handle(const action::NoteFatalSignal& fatal) {
  signaller_.NoteFatal(fatal.signal, fatal.from_keyboard);
}

void Engine::Handle(const action::TakeStep& take) {
  signaller_.EndStep();
  stage_ = Stage::kEarly;
  dump_.Cancel();
  for_deadline_.Cancel();
  switch (take.step.kind) {
    case Step::Kind::kSignal:
      if (take.may_skip && signaller_.PrefersTermToHup()) return FinishStep();
      signaller_.BeginStep(take.step.signal, take.may_use_term, Now());
      AfterSending();
      break;
    case Step::Kind::kHangup:
      signaller_.HangUp(streams_.pty()->HangUp(), true);
      break;
    case Step::Kind::kExec:
      exec_stop_index_ = 0;
      RunExecStop();
      break;
    case Step::Kind::kDump:
      dump_.Begin(take.ends, [this] { FinishStep(); });
      break;
    case Step::Kind::kInput:
      if (!streams_.pty()->Type(spec_.settings.stop_input)) {
        narrator_.Complain(Level::kWarning,
                           "the terminal did not take all of StopInput");
      }
      break;
    case Step::Kind::kWait:
      break;
  }
  narrator_.StepTaken(take.step);
}

void Engine::Handle(const action::LookAgain& look) {
  signaller_.SetStage(look.stage);
  // A mere look for new children may be put off. A new stage is due at once.
  if (std::exchange(stage_, look.stage) == look.stage) return sender_.Request();
  SendWhatIsDue();
}

void Engine::Handle(const action::Forward& forward) { Forward(forward.signal); }

void Engine::Handle(const action::ReportSlow& slow) {
  const absl::Duration to_kill =
      life_.SparesADrain() && signaller_.SomeoneDrains()
          ? absl::InfiniteDuration()
          : slow.to_kill;
  for_slow_stop_.Begin(
      Now() + std::min(kTimeForSlowStop, to_kill / 2), [this, slow, to_kill] {
        narrator_.Slow(for_slow_stop_.End(), slow.spent, to_kill);
      });
}

void Engine::Handle(const action::Kill& kill) {
  for_slow_stop_.Cancel();
  dump_.Cancel();
  const Answer answer = for_deadline_.End();
  signaller_.EndStep();
  // The event comes first, since the dying can keep foster from running.
  narrator_.StepTaken(SignalStep(SIGKILL));
  SendWhatIsDue();
  narrator_.Killed(answer, kill.spent, kill.for_stop_within);
}

void Engine::Handle(const action::KillAgain& /*again*/) { sender_.Request(); }

void Engine::Handle(const action::GiveUp& give_up) {
  narrator_.GaveUp(for_deadline_.End(), give_up.spent);
}

void Engine::Handle(const action::LimitOutput& /*limit*/) {
  streams_.BeginStop();
}

void Engine::Handle(const action::FinishOutput& /*finish*/) {
  CancelReadyProbe();
  signaller_.EndStep();
  signallers_turn_.Cancel();
  dump_.Finish(
      [this] { streams_.Finish([this] { Perform(life_.OutputDone()); }); });
}

void Engine::Handle(const action::DropOutput& /*drop*/) {
  streams_.DropOutput();
}

void Engine::Handle(const action::End& end) {
  JobEnd result = end.end;
  if (streams_.dropped_bytes() > 0) {
    narrator_.DroppedOutput(streams_.dropped_bytes());
    if (result.status == 0 && streams_.loss_is_failure())
      result.status = kExitFosterError;
  }
  for (Examination* one : {&for_deadline_, &for_slow_stop_, &for_request_})
    one->Cancel();
  result.leaked = std::max(result.leaked, leaked_);
  sink_(report::Ended{result, leak_causes_, narrator_.complaints()});
}

void Engine::RunExecStop() {
  Launch launch = streams_.LaunchFor(Launch::Purpose::kExecStop);
  launch.index = exec_stop_index_;
  launch.main_pid = signaller_.leader();
  const absl::StatusOr<pid_t> pid = exec_stop_spawner_.Spawn(launch);
  exec_stop_pid_ = pid.value_or(0);
  if (pid.ok()) return;
  narrator_.ExecStopFailed(spec_.settings.exec_stop[exec_stop_index_],
                           pid.status().message());
  FinishStep();
}

void Engine::FinishStep() {
  life_.StepFinished(Now());
  Perform({});
}

// Returns the processor time that it took.
absl::Duration Engine::SendWhatIsDue() {
  const absl::Duration before = CpuTime();
  if (life_.killing()) {
    signaller_.SendToAll(SIGKILL);
  } else {
    signaller_.Proceed(Now());
  }
  if (signaller_.TakeEndOfRecipients()) {
    life_.RecipientsEnded(Now());
    Perform({});
  }
  AfterSending();
  return CpuTime() - before;
}

void Engine::AfterSending() {
  signallers_turn_.Set(signaller_.NextTurn(Now()));
  if (signaller_.was_denied()) narrator_.Denied();
}

}  // namespace foster
