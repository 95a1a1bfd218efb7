#include "reaper/job/job_life.h"

#include <algorithm>

namespace foster {
namespace {

constexpr absl::Time kNever = absl::InfiniteFuture();
constexpr absl::Duration kSlowStop = absl::Seconds(5);
// Adoption sends no signal, so a stop keeps looking.
constexpr absl::Duration kLookAgainPeriod = absl::Milliseconds(100);
// The explanation is gathered ahead of KILL, so that it cannot delay it.
constexpr absl::Duration kExamineAhead = absl::Milliseconds(50);

}  // namespace

JobLife::JobLife(const JobSettings& job, absl::Time now)
    : job_(job),
      runtime_deadline_(now + job.runtime_max),
      start_deadline_(
          job.ready_path.empty()
              ? kNever
              : now + job.timeout_start.value_or(kDefaultTimeoutStart)) {}

void JobLife::BecameReady() { start_deadline_ = kNever; }

Actions JobLife::LeaderEnded(absl::Time now, bool by_stop_signal) {
  leader_ended_ = true;
  const bool follows_daemon = job_.linger == absl::InfiniteDuration();
  if (phase_ != Phase::kRunning || by_stop_signal) {
    // The pause of leader mode, which in a stop must end.
    linger_end_ = now + (follows_daemon ? kDefaultLinger : job_.linger);
  } else {
    linger_end_ = now + job_.linger;
  }
  if (phase_ != Phase::kRunning) return {};
  phase_ = Phase::kLeaderGone;
  ended_by_itself_ = !by_stop_signal;
  if (follows_daemon && ended_by_itself_) return {};
  runtime_deadline_ = start_deadline_ = kNever;
  return {Action::kAnnounceEnding};
}

Actions JobLife::ChildrenSeen(absl::Time now, bool any_left) {
  if (ended()) return {};
  if (!any_left) {
    phase_ = Phase::kEnded;
    return {Action::kEnd};
  }
  if (stopping() && exec_stop_ended_) return NextStep(now);
  if (stopping())
    return StepSignals() ? Actions{Action::kLookAgain} : Actions{};
  if (phase_ != Phase::kLeaderGone) return {};
  if (!ended_by_itself_) {
    return BeginLadder(PlanStopAfterSignal(job_), now, Action::kResumeStep);
  }
  phase_ = Phase::kLingering;
  return {};
}

void JobLife::ExecStopEnded() {
  exec_stop_ended_ = stopping() && step().kind == Step::Kind::kExec;
}

Actions JobLife::Stop(absl::Time now, const StopOrder& order) {
  if (ended()) return {};
  if (!stopping()) {
    // A daemon that was followed is stopped, although its leader just exited.
    if (job_.linger == absl::InfiniteDuration()) ended_by_itself_ = false;
    if (leader_ended_) linger_end_ = now;
    return BeginLadder(PlanStop(job_, order), now, Action::kTakeStep);
  }
  if (order.kill_signal == SIGKILL) return Kill(now);
  if (!order.timeout) return {};
  ladder_->KillBy(now + *order.timeout);
  return {Action::kAnnounceEnding};
}

Actions JobLife::Kill(absl::Time now) {
  if (ended()) return {};
  if (!stopping())
    return BeginLadder({SignalStep(SIGKILL)}, now, Action::kTakeStep);
  ladder_->KillBy(now);
  return TickLadder(now);
}

Actions JobLife::Tick(absl::Time now) {
  if (ended()) return {};
  if (stopping()) return TickLadder(now);
  if (phase_ != Phase::kLingering || now < linger_end_) return TickLimits(now);
  Actions actions = BeginLadder(PlanLeakStop(job_), now, Action::kTakeStep);
  actions.insert(actions.begin(), Action::kNameLeaks);
  return actions;
}

absl::Time JobLife::NextDeadline() const {
  if (ended()) return kNever;
  if (stopping()) {
    return std::min({ladder_->deadline(), look_again_,
                     slow_at_.value_or(kNever), ExamineTime()});
  }
  return std::min({runtime_deadline_, start_deadline_,
                   phase_ == Phase::kLingering ? linger_end_ : kNever});
}

absl::Time JobLife::KillTime() const {
  return ladder_ ? ladder_->KillTime() : kNever;
}

bool JobLife::ReachesAdopted(absl::Time now) const {
  return job_.kill_mode == KillMode::kGroup || now >= linger_end_;
}

JobEnd JobLife::End(absl::Time now) const {
  JobEnd end = {
      .outcome = ended_by_itself_ ? Outcome::kExited : Outcome::kStopped,
      .empty = !gave_up_,
      .when = now};
  if (!ladder_) return end;
  end.last_step = step();
  end.stop_time = now - ladder_->began();
  if (step().IsKill()) {
    end.outcome = gave_up_ ? Outcome::kUnreapable : Outcome::kKilled;
  }
  return end;
}

Actions JobLife::BeginLadder(Steps steps, absl::Time now, Action first) {
  phase_ = Phase::kStopping;
  ladder_.emplace(std::move(steps), now);
  EnterStep(now);
  return {first, Action::kAnnounceEnding};
}

Actions JobLife::NextStep(absl::Time now) {
  ladder_->Advance(now);
  EnterStep(now);
  return {Action::kTakeStep};
}

void JobLife::EnterStep(absl::Time now) {
  exec_stop_ended_ = false;
  look_again_ = StepSignals() ? now + kLookAgainPeriod : kNever;
  // A delay at the start asks nothing of the job, so it is not slowness.
  if (!slow_at_ && step().kind != Step::Kind::kWait) slow_at_ = now + kSlowStop;
  // The KILL's own report would follow at once, and say the same.
  if (slow_at_ && *slow_at_ + kExamineAhead >= KillTime()) slow_at_ = kNever;
}

Actions JobLife::TickLadder(absl::Time now) {
  if (now >= ladder_->deadline()) {
    if (step().IsKill()) {
      gave_up_ = true;
      phase_ = Phase::kEnded;
      return {Action::kEnd};
    }
    return NextStep(now);
  }
  Actions actions;
  if (now >= look_again_) {
    look_again_ = now + kLookAgainPeriod;
    actions.push_back(Action::kLookAgain);
  }
  if (now >= slow_at_.value_or(kNever)) {
    slow_at_ = kNever;
    actions.push_back(Action::kReportSlow);
  }
  if (now >= ExamineTime()) {
    examined_ = true;
    actions.push_back(Action::kExamine);
  }
  return actions;
}

Actions JobLife::TickLimits(absl::Time now) {
  if (now < std::min(runtime_deadline_, start_deadline_)) return {};
  limit_hit_ =
      runtime_deadline_ <= start_deadline_ ? Limit::kRuntime : Limit::kStart;
  return Stop(now, {});
}

absl::Time JobLife::ExamineTime() const {
  if (examined_ || step().IsKill()) return kNever;
  // A very short ladder still gives its steps half of the time to work.
  const absl::Time kill = KillTime();
  return kill - std::min(kExamineAhead, (kill - ladder_->began()) / 2);
}

bool JobLife::StepSignals() const {
  return step().kind == Step::Kind::kSignal ||
         step().kind == Step::Kind::kHangup;
}

}  // namespace foster
