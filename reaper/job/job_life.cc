// A job's life outside its ladder.
#include "reaper/job/job_life.h"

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

bool HasReadyCheck(const JobSettings& job) {
  return !job.ready_path.empty() || !job.ready_exec.empty();
}

JobLife::JobLife(const JobSettings& job, const JobTraits& traits,
                 absl::Time now)
    : job_(job),
      signal_death_is_stop_(traits.signal_death_is_stop),
      keeps_leftovers_(traits.keeps_leftovers),
      waiting_since_(now),
      runtime_deadline_(now + job.runtime_max),
      start_deadline_(now + StartLimit(job)) {}

Actions JobLife::CommandBegan(absl::Time now) {
  now_ = now;
  if (state_ == State::kRunning) AwaitReady();
  return TakeActions();
}

Actions JobLife::CommandFailed(absl::Time now, int status) {
  // As in systemd, a leading `-` covers a command that cannot be run, too.
  if (job_.command.may_fail && status != kExitFosterError)
    return CommandBegan(now);
  failed_status_ = status;
  return {};
}

Actions JobLife::ReadyCheckPassed() {
  if (!on_its_way_out()) BecomeReady();
  return TakeActions();
}

void JobLife::SignalForwarded(absl::Time now, int signal) {
  std::erase_if(forwarded_, [signal](const Forwarded& one) {
    return one.signal == signal;
  });
  forwarded_.push_back({signal, now});
  if (signal == SIGKILL) killer_ = Killer::kFoster;
}

// The wrappers get a moment to finish by themselves.
void JobLife::RecipientsEnded(absl::Time now) {
  if (state_ == State::kRunning && signal_death_is_stop_)
    wrappers_end_ = std::min(wrappers_end_, now + FiniteLinger(job_));
}

void JobLife::ChildEnded(ExitStatus status, bool adopted) {
  if (killing() && status.signal == SIGKILL) patience_left_ = kKillPatience;
  if (adopted && followed_status_) followed_status_ = status;
}

Actions JobLife::LeaderEnded(absl::Time now, const LeaderEnd& end) {
  now_ = now;
  leader_end_ = end;
  if (state_ != State::kRunning) return {};
  const bool oneshot_done = job_.type == JobType::kOneshot && !failed_status_ &&
                            JobStatus(job_, end.status, killer_) == 0;
  if (oneshot_done) BecomeReady();
  if (const auto fatal = FatalSignal()) {
    actions_.push_back(*fatal);
  } else {
    ended_by_itself_ = true;
    linger_end_ = now + job_.linger;
  }
  if (oneshot_done && keeps_leftovers_) {
    state_ = State::kFollowing;
    runtime_deadline_ = kNever;  // Its work is done.
    owes_exec_stop_ = !job_.exec_stop.empty();
  } else if (ended_by_itself_ && linger_end_ == kNever) {
    state_ = State::kFollowing;
    if (end.status.code == 0) followed_status_ = end.status;
  } else {
    state_ = State::kLeaderGone;
    waiting_since_ = now;
    start_deadline_ = kNever;
    AnnounceEnding();
  }
  return TakeActions();
}

Actions JobLife::ChildrenLeft(absl::Time now) {
  now_ = now;
  if (state_ == State::kLeaderGone && ended_by_itself_) {
    state_ = State::kLingering;
  } else if (state_ == State::kLeaderGone) {
    runtime_deadline_ = kNever;
    BeginLadder(PlanStopAfterSignal(job_), now);
  } else if (stopping() && exec_stop_ended_) {
    NextStep();
  } else if (stopping() && StepSignals()) {
    LookAgain();
  } else if (killing()) {
    actions_.push_back(action::KillAgain{});
  }
  return TakeActions();
}

Actions JobLife::Emptied(absl::Time now) {
  now_ = now;
  if (state_ < State::kFlushing && !owes_exec_stop_) Flush();
  return TakeActions();
}

Actions JobLife::OutputDone() {
  if (state_ != State::kFlushing) return {};
  state_ = State::kEnded;
  return {action::End{Result()}};
}

Actions JobLife::Tick(absl::Time now) {
  now_ = now;
  if (state_ == State::kLingering) {
    TickLinger();
  } else if (before_ladder()) {
    TickLimits();
  } else if (stopping()) {
    TickLadder();
  } else if (killing()) {
    TickKill();
  } else if (state_ == State::kFlushing) {
    TickOutput();
  }
  return TakeActions();
}

absl::Time JobLife::NextDeadline() const {
  const absl::Time limits = std::min(
      {runtime_deadline_, start_deadline_, budget_signal_by_, ExamineTime()});
  switch (state_) {
    case State::kRunning:
      return std::min(limits, wrappers_end_);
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

void JobLife::BecomeReady() {
  start_deadline_ = kNever;
  actions_.push_back(action::AnnounceReady{});
}

std::optional<action::NoteFatalSignal> JobLife::FatalSignal() const {
  const int signal = leader_end_->status.signal;
  if (!signal_death_is_stop_) return std::nullopt;
  if (absl::c_any_of(forwarded_, [&](const Forwarded& one) {
        return one.signal == signal && now_ - one.when <= kFatalWithin;
      })) {
    return action::NoteFatalSignal{.signal = signal};
  }
  if (leader_end_->had_keyboard && (signal == SIGINT || signal == SIGQUIT))
    return action::NoteFatalSignal{.signal = signal, .from_keyboard = true};
  return std::nullopt;
}

void JobLife::TickLimits() {
  if (state_ == State::kRunning && now_ >= wrappers_end_)
    return BeginLadder(PlanStopAfterSignal(job_), now_);
  if (now_ < std::min({runtime_deadline_, start_deadline_, budget_signal_by_}))
    return ExamineIfDue();
  if (now_ < budget_signal_by_) {
    ReportOverdue(runtime_deadline_ <= start_deadline_ ? Limit::kRuntime
                                                       : Limit::kStart);
  }
  BeginStop({}, now_);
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

// Output gets the time that the ladder would have had, and no more.
void JobLife::BoundOutput(const StopOrder& order, absl::Time asked_at) {
  runtime_deadline_ = kNever;
  output_deadline_ =
      std::min(output_deadline_, asked_at + TimeToKill(PlanStop(job_, order)));
}

void JobLife::DropOutput() {
  runtime_deadline_ = output_deadline_ = kNever;
  actions_.push_back(action::DropOutput{});
}

void JobLife::TickOutput() {
  if (now_ >= output_deadline_) return DropOutput();
  if (now_ < runtime_deadline_) return;
  ReportOverdue(Limit::kRuntime);
  BoundOutput({}, now_);
  actions_.push_back(action::LimitOutput{});
}

JobEnd JobLife::Result() const {
  JobEnd end = JobEnd::Unstarted(failed_status_.value_or(0));
  end.when = emptied_at_;
  if (failed_status_) return end;
  end.outcome = ended_by_itself_ ? Outcome::kExited : Outcome::kStopped;
  end.leader = leader_end_ ? leader_end_->status : ExitStatus();
  end.status =
      limit_hit_ == Limit::kRuntime ? kExitTimedOut
      : limit_hit_ == Limit::kStart
          ? kExitFosterError
          : JobStatus(job_, followed_status_.value_or(end.leader), killer_);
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
