// What comes into the engine: its start, its children, commands and the time.
#include "reaper/job/engine.h"

#include <unistd.h>

#include "config/text/status.h"

namespace foster {
namespace {

constexpr absl::Duration kTimeForRequest = absl::Seconds(2);

bool HoldsForeground(pid_t pgid) {
  return tcgetpgrp(STDIN_FILENO) == pgid || tcgetpgrp(STDOUT_FILENO) == pgid ||
         tcgetpgrp(STDERR_FILENO) == pgid;
}

std::optional<uid_t> UserOf(const Identity& identity) {
  return identity.account ? std::optional(identity.account->uid) : std::nullopt;
}

}  // namespace

Engine::Engine(JobSpec spec, ReportSink sink,
               KernelProcessTable::ChildLister lister)
    : spec_(std::move(spec)),
      sink_(std::move(sink)),
      processes_(std::move(lister), UserOf(spec_.identity)),
      life_(spec_.settings, spec_.traits, Now()),
      signaller_(processes_, spec_.settings),
      narrator_(spec_, sink_),
      leader_spawner_(
          [this](StartMessage message) { OnStartMessage(std::move(message)); }),
      exec_stop_spawner_([this](const StartMessage& message) {
        if (message.failure)
          narrator_.ExecStopFailed(spec_.settings.exec_stop[exec_stop_index_],
                                   message.failure->message);
      }),
      deadline_([this] { OnDeadline(); }),
      sender_([this] { return SendWhatIsDue(); }),
      signallers_turn_([this] { SendWhatIsDue(); }),
      watch_leader_([this] { processes_.WatchLeader(signaller_.leader()); }),
      streams_(spec_),
      for_deadline_(spec_.origin->explainer, [this] { return Ask(); }),
      for_slow_stop_(spec_.origin->explainer, [this] { return Ask(); }),
      for_request_(spec_.origin->explainer, [this] { return Ask(); }),
      dump_(spec_, narrator_, [this] { return Ask(); }) {}

void Engine::Start() {
  if (HasReadyCheck(spec_.settings)) {
    ready_probe_.emplace(spec_, [this] { Perform(life_.ReadyCheckPassed()); });
  }
  const absl::StatusOr<pid_t> leader = SpawnLeader();
  if (!leader.ok()) return FailToStart(leader.status());
  signaller_.SetLeader(*leader);
  sink_(report::Started{*leader});
  // Not at once, since that would add a tenth to the time of a short command.
  if (spec_.settings.role == JobRole::kMain)
    watch_leader_.Set(Now() + absl::Milliseconds(1));
  narrator_.reaps().BeginWatchingMemory();
  Perform({});
}

void Engine::FailToStart(const absl::Status& cause) {
  OnStartMessage(
      {.failure = StartFailure{.message = std::string(cause.message())}});
  OnDrained(Children::kNone);
}

void Engine::StopStrays(absl::Time kill_by) {
  Perform(life_.StraysCame(Now(), kill_by));
}

void Engine::OnCommand(const Command& command) {
  if (life_.ended()) return;
  std::visit([this](const auto& one) { Handle(one); }, command);
}

void Engine::Handle(const command::Stop& stop) {
  if (stop.order.by_signal) streams_.Hurry();
  Perform(life_.Stop(Now(), stop.order, stop.asked_at));
}

void Engine::Handle(const command::Kill& /*kill*/) {
  Perform(life_.Kill(Now()));
}

void Engine::Handle(const command::StopWithin& budget) {
  Perform(life_.StopWithin(Now(), budget.signal_by, budget.kill_by));
}

void Engine::Handle(const command::Forward& forward) {
  Forward(forward.signal);
}

void Engine::Handle(const command::HangUp& /*hang_up*/) {
  if (!streams_.pty() || life_.on_its_way_out()) return;
  signaller_.HangUp(streams_.pty()->HangUp(), false);
}

void Engine::Handle(const command::Resize& resize) {
  if (streams_.pty()) streams_.pty()->Resize(resize.size);
}

void Engine::Handle(const command::Resume& /*resume*/) {
  signaller_.ContinueLeaderGroup();
}

void Engine::Handle(const command::Explain& explain) {
  next_request_ = explain;
  AnswerRequests();
}

// A request that comes while a helper is at work waits for the next helper.
void Engine::AnswerRequests() {
  if (!next_request_ || for_request_.begun()) return;
  const int64_t token = std::exchange(next_request_, std::nullopt)->token;
  for_request_.Begin(Now() + kTimeForRequest, [this, token] {
    Answer answer = for_request_.End();
    sink_(report::Explained{token, std::move(answer.causes),
                            std::move(answer.processes_json),
                            std::move(answer.text)});
    AnswerRequests();
  });
}

bool Engine::WantsDetails(ExitStatus status) const {
  return spec_.wants_events || narrator_.reaps().WantsDetails(status);
}

void Engine::OnChildEnded(const ChildEnd& child) {
  const bool is_leader = child.pid == signaller_.leader();
  const bool is_exec_stop = child.pid == exec_stop_pid_;
  // The leader may have died of a failed exec, so read its start channel first.
  if (is_leader) leader_spawner_.Poll();
  signaller_.Forget(child.pid);
  const bool is_check =
      ready_probe_ && ready_probe_->OnChildEnded(child.pid, child.status);
  const bool adopted = !is_leader && !is_exec_stop && !is_check;
  life_.ChildEnded(child.status, adopted);
  narrator_.Reaped(child, adopted ? Parentage::kOrphan : Parentage::kOwnChild,
                   ready_probe_ && ready_probe_->killed_command()
                       ? Killer::kFoster
                       : life_.killer());
  if (is_leader) OnLeaderEnded(child);
  if (is_exec_stop) OnExecStopEnded(child);
}

void Engine::OnChildStopped(pid_t pid, int signal) {
  if (pid == signaller_.leader() && spec_.traits.shares_session &&
      !streams_.pty()) {
    sink_(report::Suspended{signal});
  }
}

void Engine::OnDrained(Children left) {
  Perform(left == Children::kNone ? life_.Emptied(Now())
                                  : life_.ChildrenLeft(Now()));
}

absl::StatusOr<pid_t> Engine::SpawnLeader() {
  RETURN_IF_ERROR(streams_.Open());
  return leader_spawner_.Spawn(streams_.LaunchFor(Launch::Purpose::kLeader));
}

void Engine::OnStartMessage(StartMessage message) {
  if (message.failure) {
    CancelReadyProbe();
    narrator_.Complain(Level::kError, message.failure->message);
    return Perform(life_.CommandFailed(Now(), message.failure->status));
  }
  streams_.OnStartMessage(message);
  if (!message.closed) return;
  Perform(life_.CommandBegan(Now()));
}

void Engine::CancelReadyProbe() {
  if (ready_probe_) ready_probe_->Cancel();
}

void Engine::OnLeaderEnded(const ChildEnd& child) {
  narrator_.LeaderEnded(child, life_.killer());
  if (ready_probe_) {
    ready_probe_->ForgetLeader();
    ready_probe_->LookNow();
  }
  sink_(report::LeaderEnded{child.status});
  const bool could_be_key =
      child.status.signal == SIGINT || child.status.signal == SIGQUIT;
  Perform(life_.LeaderEnded(
      Now(), {.status = child.status,
              .had_keyboard = could_be_key && HoldsForeground(child.pid)}));
}

void Engine::OnExecStopEnded(const ChildEnd& child) {
  exec_stop_pid_ = 0;
  exec_stop_spawner_.Poll();
  narrator_.ExecStopEnded(spec_.settings.exec_stop[exec_stop_index_],
                          child.status);
  if (life_.OnStep(Step::Kind::kExec) &&
      exec_stop_index_ + 1 < spec_.settings.exec_stop.size()) {
    ++exec_stop_index_;
    return RunExecStop();
  }
  life_.ExecStopEnded();
}

// A job that ended in time must not be called late, even if foster is frozen at
// any point in here. So this reads the clock, collects, and judges by that
// time.
void Engine::OnDeadline() {
  const absl::Time now = Now();
  // The later the timer fires, the more there may be to collect.
  const absl::Duration late = now - life_.NextDeadline();
  if (processes_.has_all_children()) {
    CollectNow(
        *this, signaller_.leader(),
        std::clamp(late, absl::Milliseconds(2), absl::Milliseconds(250)));
  }
  if (ready_probe_ && !life_.on_its_way_out()) ready_probe_->LookNow();
  if (life_.WouldWaitForDrain(now) && signaller_.SomeoneDrains())
    Perform(life_.WaitForDrain(now));
  Perform(life_.Tick(now));
}

void Engine::Forward(int signal) {
  if (life_.killing()) return;
  const absl::Time now = Now();
  signaller_.Forward(signal, now);
  life_.SignalForwarded(now, signal);
  AfterSending();
}

Question Engine::Ask() const {
  const Recipients* history = signaller_.history();
  return {.roots = signaller_.Children(),
          .signal = history != nullptr ? history->signal() : 0,
          .history = history,
          .kill_mode = spec_.settings.kill_mode};
}

}  // namespace foster
