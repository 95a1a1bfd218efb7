// The table of states and events, and a job's life outside its ladder.
#include "reaper/job/job_life.h"

#include <cassert>

#include "absl/algorithm/container.h"

namespace foster {
namespace {

// A leader that dies later than this after a signal did not die of that one.
constexpr absl::Duration kFatalWithin = absl::Seconds(1);

absl::Duration StartLimit(const JobSettings& job) {
  if (HasReadyCheck(job))
    return job.timeout_start.value_or(kDefaultTimeoutStart);
  if (job.type == JobType::kOneshot && job.timeout_start)
    return *job.timeout_start;
  return absl::InfiniteDuration();
}

}  // namespace

JobLife::Row JobLife::RowOf(Event event) {
  using L = JobLife;
  // clang-format off
  switch (event) {
    //        running          following         leader gone        lingering        stopping            killing            flushing
    case Event::kCommandBegan:
      return {&L::AwaitReady,  &L::Impossible,   &L::Impossible,    &L::Impossible,  &L::Ignore,         &L::Ignore,        &L::Ignore};
    case Event::kCommandFailed:
      return {&L::FailStart,   &L::Impossible,   &L::Impossible,    &L::Impossible,  &L::FailStart,      &L::FailStart,     &L::FailStart};
    case Event::kReadyCheckPassed:
      return {&L::BecomeReady, &L::BecomeReady,  &L::Ignore,        &L::Ignore,      &L::Ignore,         &L::Ignore,        &L::Ignore};
    case Event::kSignalForwarded:
      return {&L::NoteSignal,  &L::NoteSignal,   &L::NoteSignal,    &L::NoteSignal,  &L::NoteSignal,     &L::Ignore,        &L::Ignore};
    case Event::kChildDiedOfKill:
      return {&L::Ignore,      &L::Ignore,       &L::Ignore,        &L::Ignore,      &L::Ignore,         &L::RenewPatience, &L::Ignore};
    case Event::kLeaderEnded:
      return {&L::LoseLeader,  &L::Impossible,   &L::Impossible,    &L::Impossible,  &L::PauseForOthers, &L::Ignore,        &L::Ignore};
    case Event::kChildrenLeft:
      return {&L::Ignore,      &L::Ignore,       &L::LingerOrStop,  &L::Ignore,      &L::LookOrMoveOn,   &L::KillAgain,     &L::Ignore};
    case Event::kEmptied:
      return {&L::Flush,       &L::Flush,        &L::Flush,         &L::Flush,       &L::Flush,          &L::Flush,         &L::Ignore};
    case Event::kExecStopEnded:
      return {&L::Ignore,      &L::Ignore,       &L::Ignore,        &L::Ignore,      &L::FinishExec,     &L::Ignore,        &L::Ignore};
    case Event::kStepFinished:
      return {&L::Impossible,  &L::Impossible,   &L::Impossible,    &L::Impossible,  &L::EndStep,        &L::Impossible,    &L::Impossible};
    case Event::kOutputDone:
      return {&L::Impossible,  &L::Impossible,   &L::Impossible,    &L::Impossible,  &L::Impossible,     &L::Impossible,    &L::End};
    case Event::kStopAsked:
      return {&L::BeginStop,   &L::BeginStop,    &L::BeginStop,     &L::BeginStop,   &L::Hurry,          &L::LimitOutput,   &L::LimitOutput};
    case Event::kKillAsked:
      return {&L::BeginKill,   &L::BeginKill,    &L::BeginKill,     &L::BeginKill,   &L::KillNow,        &L::Ignore,        &L::DropOutput};
    case Event::kBudgetSet:
      return {&L::Ignore,      &L::Ignore,       &L::Ignore,        &L::Ignore,      &L::FitBudget,      &L::Ignore,        &L::Ignore};
    case Event::kStraysCame:
      return {&L::StopStrays,  &L::Impossible,   &L::Impossible,    &L::Impossible,  &L::Hurry,          &L::Ignore,        &L::Impossible};
    case Event::kTick:
      break;
  }
  return     {&L::TickLimits,  &L::TickLimits,   &L::TickLimits,    &L::TickLinger,  &L::TickLadder,     &L::TickKill,      &L::TickOutput};
  // clang-format on
}

Actions JobLife::Dispatch(Event event, absl::Time now) {
  const Row row = RowOf(event);
  const auto cell = [&]() -> Cell {
    switch (state_) {
      case State::kRunning:
        return row.running;
      case State::kFollowing:
        return row.following;
      case State::kLeaderGone:
        return row.leader_gone;
      case State::kLingering:
        return row.lingering;
      case State::kStopping:
        return row.stopping;
      case State::kKilling:
        return row.killing;
      case State::kFlushing:
        return row.flushing;
      case State::kEnded:
        break;
    }
    return &JobLife::Ignore;
  }();
  now_ = now;
  (this->*cell)();
  return std::exchange(actions_, {});
}

// An init must not die of its own mistake, so only a debug build checks this.
void JobLife::Impossible() { assert(false); }

bool HasReadyCheck(const JobSettings& job) {
  return !job.ready_path.empty() || !job.ready_exec.empty();
}

JobLife::JobLife(const JobSettings& job, const JobTraits& traits,
                 absl::Time now)
    : job_(job),
      signal_death_is_stop_(traits.signal_death_is_stop),
      waiting_since_(now),
      runtime_deadline_(now + job.runtime_max),
      start_deadline_(now + StartLimit(job)) {}

Actions JobLife::CommandBegan(absl::Time now) {
  return Dispatch(Event::kCommandBegan, now);
}

Actions JobLife::CommandFailed(absl::Time now, int status) {
  start_status_ = status;
  return Dispatch(Event::kCommandFailed, now);
}

Actions JobLife::ReadyCheckPassed(absl::Time now) {
  return Dispatch(Event::kReadyCheckPassed, now);
}

Actions JobLife::SignalForwarded(absl::Time now, int signal) {
  signal_ = signal;
  return Dispatch(Event::kSignalForwarded, now);
}

Actions JobLife::ChildDiedOfKill(absl::Time now) {
  return Dispatch(Event::kChildDiedOfKill, now);
}

Actions JobLife::LeaderEnded(absl::Time now, const LeaderEnd& end) {
  leader_end_ = end;
  return Dispatch(Event::kLeaderEnded, now);
}

Actions JobLife::ChildrenLeft(absl::Time now) {
  return Dispatch(Event::kChildrenLeft, now);
}

Actions JobLife::Emptied(absl::Time now) {
  return Dispatch(Event::kEmptied, now);
}

Actions JobLife::ExecStopEnded(absl::Time now) {
  return Dispatch(Event::kExecStopEnded, now);
}

Actions JobLife::StepFinished(absl::Time now) {
  return Dispatch(Event::kStepFinished, now);
}

Actions JobLife::OutputDone(absl::Time now) {
  return Dispatch(Event::kOutputDone, now);
}

Actions JobLife::Stop(absl::Time now, const StopOrder& order,
                      absl::Time asked_at) {
  order_ = order;
  asked_at_ = asked_at;
  return Dispatch(Event::kStopAsked, now);
}

Actions JobLife::Kill(absl::Time now) {
  return Dispatch(Event::kKillAsked, now);
}

Actions JobLife::StopWithin(absl::Time now, absl::Time signal_by,
                            absl::Time kill_by) {
  budget_signal_by_ = signal_by;
  budget_kill_by_ = kill_by;
  output_deadline_ = std::min(output_deadline_, kill_by);
  return Dispatch(Event::kBudgetSet, now);
}

Actions JobLife::StraysCame(absl::Time now, absl::Time kill_by) {
  order_ = {.timeout = kill_by - now};
  asked_at_ = now;
  return Dispatch(Event::kStraysCame, now);
}

Actions JobLife::Tick(absl::Time now) { return Dispatch(Event::kTick, now); }

absl::Time JobLife::NextDeadline() const {
  const absl::Time limits = std::min(
      {runtime_deadline_, start_deadline_, budget_signal_by_, ExamineTime()});
  switch (state_) {
    case State::kRunning:
    case State::kFollowing:
    case State::kLeaderGone:
      return limits;
    case State::kLingering:
      return std::min(limits, linger_end_);
    case State::kStopping:
      return std::min({ladder_->deadline(), next_look_, budget_signal_by_,
                       slow_at_.value_or(kNever), ExamineTime()});
    case State::kKilling:
      return next_look_;
    case State::kFlushing:
      return std::min(runtime_deadline_, output_deadline_);
    case State::kEnded:
      break;
  }
  return kNever;
}

void JobLife::AwaitReady() {
  if (HasReadyCheck(job_)) {
    actions_.push_back(action::CheckReadiness{});
  } else if (job_.type == JobType::kSimple) {
    BecomeReady();
  }
}

void JobLife::FailStart() {
  // As in systemd, a leading `-` covers a command that cannot be run, too.
  if (!job_.command.may_fail || start_status_ == kExitFosterError) {
    failed_status_ = start_status_;
  } else if (state_ == State::kRunning) {
    AwaitReady();
  }
}

void JobLife::NoteSignal() {
  std::erase_if(forwarded_,
                [this](const Forwarded& one) { return one.signal == signal_; });
  forwarded_.push_back({signal_, now_});
  if (signal_ == SIGKILL) killer_ = Killer::kFoster;
}

void JobLife::BecomeReady() {
  start_deadline_ = kNever;
  actions_.push_back(action::AnnounceReady{});
}

void JobLife::LoseLeader() {
  if (job_.type == JobType::kOneshot && !failed_status_ &&
      JobStatus(job_, leader_end_->status, killer_) == 0) {
    BecomeReady();
  }
  if (const auto fatal = FatalSignal()) {
    fatal_signal_ = fatal->signal;
    actions_.push_back(*fatal);
    PauseForOthers();
  } else {
    ended_by_itself_ = true;
    linger_end_ = now_ + job_.linger;
  }
  if (linger_end_ == kNever) {
    state_ = State::kFollowing;
    return;
  }
  state_ = State::kLeaderGone;
  waiting_since_ = now_;
  start_deadline_ = kNever;
  AnnounceEnding();
}

std::optional<action::NoteFatalSignal> JobLife::FatalSignal() const {
  using Source = action::NoteFatalSignal::Source;
  const int signal = leader_end_->status.signal;
  if (!signal_death_is_stop_) return std::nullopt;
  if (absl::c_any_of(forwarded_, [&](const Forwarded& one) {
        return one.signal == signal && now_ - one.when <= kFatalWithin;
      })) {
    return action::NoteFatalSignal{signal, Source::kForwarded};
  }
  if (leader_end_->had_keyboard && (signal == SIGINT || signal == SIGQUIT))
    return action::NoteFatalSignal{signal, Source::kKeyboard};
  return std::nullopt;
}

// In leader mode, the others get a moment to follow the leader by themselves.
// This is a stop, so that moment must end even with no limit to LingerSec.
void JobLife::PauseForOthers() {
  const bool endless = job_.linger == absl::InfiniteDuration();
  linger_end_ = now_ + (endless ? kDefaultLinger : job_.linger);
}

void JobLife::LingerOrStop() {
  if (ended_by_itself_) {
    state_ = State::kLingering;
    return;
  }
  // HUP asks for a reload, so nobody who got it is draining.
  drainers_ = fatal_signal_ != SIGHUP;
  runtime_deadline_ = kNever;
  BeginLadder(PlanStopAfterSignal(job_), now_);
}

void JobLife::TickLimits() {
  if (now_ < std::min({runtime_deadline_, start_deadline_, budget_signal_by_}))
    return ExamineIfDue();
  if (now_ < budget_signal_by_) {
    ReportOverdue(runtime_deadline_ <= start_deadline_ ? Limit::kRuntime
                                                       : Limit::kStart);
  }
  order_ = {};
  asked_at_ = now_;
  BeginStop();
}

void JobLife::TickLinger() {
  if (now_ < linger_end_ || runtime_deadline_ < linger_end_)
    return TickLimits();
  leaked_ = true;
  actions_.push_back(action::ReportLeaks{});
  BeginLadder(PlanLeakStop(job_), now_);
}

void JobLife::ReportOverdue(Limit limit) {
  limit_hit_ = limit;
  runtime_deadline_ = start_deadline_ = kNever;
  actions_.push_back(action::ReportOverdue{limit});
}

// The next deadline at which the job will be explained, if it is still there.
absl::Time JobLife::ReportTime() const {
  if (stopping())
    return ladder_->deadline() == KillTime() ? KillTime() : kNever;
  return std::min({runtime_deadline_, start_deadline_,
                   state_ == State::kLingering ? linger_end_ : kNever});
}

// An explanation is begun ahead of its deadline, so that it cannot delay that.
// In a short wait it begins after three fifths, to give the job time to act.
absl::Time JobLife::ExamineTime() const {
  const absl::Time due = ReportTime();
  if (due == kNever || due == examined_for_) return kNever;
  const absl::Time since = stopping() ? ladder_->step_began() : waiting_since_;
  return due - std::min(kExamineAhead, (due - since) * 2 / 5);
}

void JobLife::ExamineIfDue() {
  if (now_ < ExamineTime()) return;
  examined_for_ = ReportTime();
  actions_.push_back(action::Examine{examined_for_});
}

void JobLife::Flush() {
  state_ = State::kFlushing;
  emptied_at_ = now_;
  start_deadline_ = kNever;
  actions_.push_back(action::FinishOutput{});
}

// Terminal output gets the time that the ladder would have had, and no more.
void JobLife::BoundOutput() {
  runtime_deadline_ = kNever;
  output_deadline_ = std::min(output_deadline_,
                              asked_at_ + TimeToKill(PlanStop(job_, order_)));
}

void JobLife::LimitOutput() {
  BoundOutput();
  actions_.push_back(action::LimitOutput{});
}

void JobLife::DropOutput() {
  runtime_deadline_ = output_deadline_ = kNever;
  actions_.push_back(action::DropOutput{});
}

void JobLife::TickOutput() {
  if (now_ >= output_deadline_) return DropOutput();
  if (now_ < runtime_deadline_) return;
  ReportOverdue(Limit::kRuntime);
  order_ = {};
  asked_at_ = now_;
  LimitOutput();
}

void JobLife::End() {
  state_ = State::kEnded;
  actions_.push_back(action::End{Result()});
}

JobEnd JobLife::Result() const {
  JobEnd end = JobEnd::Unstarted(failed_status_.value_or(0));
  end.when = emptied_at_;
  if (failed_status_) return end;
  end.outcome = ended_by_itself_ ? Outcome::kExited : Outcome::kStopped;
  end.leader = leader_end_ ? leader_end_->status : ExitStatus();
  end.status = limit_hit_ == Limit::kRuntime ? kExitTimedOut
               : limit_hit_ == Limit::kStart
                   ? kExitFosterError
                   : JobStatus(job_, end.leader, killer_);
  end.leaked = leaked_ ? 1 : 0;  // The engine may have counted more.
  end.empty = !gave_up_;
  if (!ladder_) return end;
  end.last_step = ladder_->step();
  end.stop_time = emptied_at_ - ladder_->began();
  if (end.NeededKill())
    end.outcome = gave_up_ ? Outcome::kUnreapable : Outcome::kKilled;
  return end;
}

}  // namespace foster
