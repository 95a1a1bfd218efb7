// A job's life on its ladder: the cells for kStopping and kKilling.
#include "reaper/job/job_life.h"

namespace foster {
namespace {

constexpr absl::Duration kSlowStop = absl::Seconds(5);
// Adoption sends no signal, so a stop keeps looking for new children.
constexpr absl::Duration kLookPeriod = absl::Milliseconds(100);
constexpr absl::Duration kLongestDaemonDelay = absl::Seconds(5);

}  // namespace

absl::Time JobLife::KillTime() const {
  return ladder_ ? ladder_->KillTime() : kNever;
}

void JobLife::BeginStop() {
  // A job whose daemon is still being followed counts as stopped, not as
  // exited.
  if (state_ == State::kFollowing) ended_by_itself_ = false;
  if (leader_end_) linger_end_ = now_;
  BoundOutput();
  BeginLadder(PlanStop(job_, order_), asked_at_);
}

void JobLife::StopStrays() {
  leader_end_ = LeaderEnd();
  linger_end_ = now_;
  BeginLadder(PlanStop(job_, {}), now_);
  if (stopping()) Hurry();
}

void JobLife::BeginKill() {
  runtime_deadline_ = kNever;
  output_deadline_ = now_;
  BeginLadder({SignalStep(SIGKILL)}, now_);
}

void JobLife::Hurry() {
  BoundOutput();
  // The job is stopping already, so a further stop signal is only forwarded.
  if (order_.signal != 0) actions_.push_back(action::Forward{order_.signal});
  if (order_.kill_signal == SIGKILL) return KillNow();
  if (!order_.timeout) return;
  ladder_->KillBy(asked_at_ + *order_.timeout);
  PlanNextLook();
  AnnounceEnding();
}

void JobLife::KillNow() {
  output_deadline_ = now_;
  ladder_->KillBy(now_);
  NextStep();
}

void JobLife::FitBudget() {
  ladder_->KillBy(budget_kill_by_);
  PlanNextLook();
  AnnounceEnding();
}

void JobLife::BeginLadder(Steps steps, absl::Time began) {
  state_ = State::kStopping;
  ladder_.emplace(std::move(steps), began);
  ladder_->KillBy(budget_kill_by_);
  if (now_ >= budget_signal_by_ && !ladder_->step().IsKill())
    ladder_->SkipToSignal(job_.kill_signal.value_or(SIGTERM), now_);
  EnterStep();
  actions_.push_back(action::LimitOutput{});
  AnnounceEnding();
}

void JobLife::NextStep() {
  drainers_ = false;
  ladder_->Advance(now_);
  EnterStep();
}

void JobLife::EnterStep() {
  const Step& step = ladder_->step();
  exec_stop_ended_ = false;
  examined_for_ = kNever;
  if (step.IsKill()) {
    state_ = State::kKilling;
    killer_ = Killer::kFoster;
    next_look_ = now_ + kLookPeriod;
    actions_.push_back(
        action::Kill{.spent = now_ - ladder_->began(),
                     .for_stop_within = now_ >= budget_kill_by_});
    return;
  }
  // A stop is slow only from the first step that asks something of the job.
  if (!slow_at_ && step.kind != Step::Kind::kWait) slow_at_ = now_ + kSlowStop;
  actions_.push_back(action::TakeStep{step, TargetsNow(), ladder_->deadline()});
  PlanNextLook();
}

void JobLife::AnnounceEnding() {
  actions_.push_back(action::AnnounceEnding{ladder_.has_value(), KillTime()});
}

void JobLife::FinishExec() {
  exec_stop_ended_ = ladder_->step().kind == Step::Kind::kExec;
}

void JobLife::EndStep() { ladder_->EndStepBy(now_); }

void JobLife::LookOrMoveOn() {
  if (exec_stop_ended_) return NextStep();
  if (StepSignals()) LookAgain();
}

void JobLife::TickLadder() {
  if (now_ >= ladder_->deadline()) return NextStep();
  if (now_ >= budget_signal_by_) {
    budget_signal_by_ = kNever;
    if (ladder_->SkipToSignal(job_.kill_signal.value_or(SIGTERM), now_)) {
      drainers_ = false;
      return EnterStep();
    }
  }
  if (now_ >= next_look_) LookAgain();
  if (now_ >= slow_at_.value_or(kNever)) {
    slow_at_ = kNever;
    // If KILL is near, its explanation is enough.
    if (now_ + kExamineAhead < KillTime()) {
      actions_.push_back(
          action::ReportSlow{now_ - ladder_->began(), KillTime() - now_});
    }
  }
  ExamineIfDue();
}

void JobLife::KillAgain() { actions_.push_back(action::KillAgain{}); }

void JobLife::RenewPatience() { patience_left_ = kKillPatience; }

// Patience is counted in ticks, so the time for which foster itself was stopped
// or frozen does not count.
void JobLife::TickKill() {
  if (now_ < next_look_) return;
  next_look_ = now_ + kLookPeriod;
  patience_left_ -= kLookPeriod;
  killing_left_ -= kLookPeriod;
  const absl::Duration left = std::min(patience_left_, killing_left_);
  if (left == kExamineAhead) actions_.push_back(action::Examine{now_ + left});
  if (left > absl::ZeroDuration()) return KillAgain();
  gave_up_ = true;
  actions_.push_back(action::GiveUp{kLongestKilling - killing_left_});
  Flush();
}

void JobLife::LookAgain() {
  actions_.push_back(action::LookAgain{TargetsNow()});
  PlanNextLook();
}

void JobLife::PlanNextLook() {
  next_look_ = kNever;
  if (!StepSignals()) return;
  next_look_ = now_ + kLookPeriod;
  for (const absl::Time change : {linger_end_, DaemonsTime(), LastCallTime()}) {
    if (change > now_) next_look_ = std::min(next_look_, change);
  }
}

Targets JobLife::TargetsNow() const {
  const int signal = ladder_->step().signal;
  // A ladder that is spelled out is followed to the letter.
  const bool may_add_term =
      job_.stop_ladder.empty() && ladder_->on_last_step() && signal != SIGTERM;
  Targets targets = {.spares_drainers = drainers_ && now_ < LastCallTime(),
                     .terms_ignorers = may_add_term && leader_end_,
                     .passes_over_leader = may_add_term && signal != SIGINT};
  if (job_.kill_mode == KillMode::kLeader) {
    if (now_ < linger_end_) targets.audience = Audience::kLeader;
  } else if (!leader_end_ && now_ < DaemonsTime()) {
    targets.audience = Audience::kLeadersGroup;
  }
  return targets;
}

// Daemons wait for the leader, so that a cache outlives the server that drains
// on it. They keep half of the step for themselves.
absl::Time JobLife::DaemonsTime() const {
  const absl::Duration whole = ladder_->deadline() - ladder_->step_began();
  return ladder_->step_began() + std::min(whole / 2, kLongestDaemonDelay);
}

// When those who are draining get the step's signal after all.
absl::Time JobLife::LastCallTime() const {
  if (!drainers_ || fatal_signal_ == ladder_->step().signal) return kNever;
  const absl::Time deadline = ladder_->deadline();
  return deadline - LastCallLead(deadline - ladder_->step_began());
}

bool JobLife::StepSignals() const {
  const Step::Kind kind = ladder_->step().kind;
  return kind == Step::Kind::kSignal || kind == Step::Kind::kHangup;
}

}  // namespace foster
