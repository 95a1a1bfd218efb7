// A job's life on its ladder.
#include "reaper/job/job_life.h"

namespace foster {
namespace {

constexpr absl::Duration kSlowStop = absl::Seconds(5);
// Adoption sends no signal, so a stop keeps looking for new children.
constexpr absl::Duration kLookPeriod = absl::Milliseconds(100);
constexpr absl::Duration kLatestLatePass = absl::Seconds(5);

}  // namespace

absl::Time JobLife::KillTime() const {
  return ladder_ ? ladder_->KillTime() : kNever;
}

Actions JobLife::Stop(absl::Time now, const StopOrder& order,
                      absl::Time asked_at) {
  now_ = now;
  if (before_ladder()) {
    BeginStop(order, asked_at);
  } else if (stopping()) {
    BoundOutput(order, asked_at);
    // A further stop signal is only forwarded.
    if (order.signal != 0) actions_.push_back(action::Forward{order.signal});
    if (order.kill_signal == SIGKILL) {
      KillNow();
    } else if (order.timeout) {
      KillBy(asked_at + *order.timeout);
    }
  } else if (!ended()) {
    BoundOutput(order, asked_at);
    actions_.push_back(action::LimitOutput{});
  }
  return TakeActions();
}

Actions JobLife::Kill(absl::Time now) {
  now_ = now;
  if (before_ladder()) {
    runtime_deadline_ = kNever;
    output_deadline_ = now;
    BeginLadder({SignalStep(SIGKILL)}, now);
  } else if (stopping()) {
    KillNow();
  } else if (state_ == State::kFlushing) {
    DropOutput();
  }
  return TakeActions();
}

Actions JobLife::StopWithin(absl::Time now, absl::Time signal_by,
                            absl::Time kill_by) {
  now_ = now;
  budget_signal_by_ = signal_by;
  budget_kill_by_ = kill_by;
  output_deadline_ = std::min(output_deadline_, kill_by);
  if (stopping()) KillBy(kill_by);
  return TakeActions();
}

Actions JobLife::StraysCame(absl::Time now, absl::Time kill_by) {
  now_ = now;
  if (before_ladder()) {
    leader_end_ = LeaderEnd();
    BeginLadder(PlanStop(job_, {}), now);
  }
  if (stopping()) KillBy(kill_by);
  return TakeActions();
}

void JobLife::StepFinished(absl::Time now) {
  if (stopping()) ladder_->EndStepBy(now);
}

bool JobLife::SparesADrain() const {
  return stopping() && timed_outside_ && ladder_->on_last_step() &&
         !ladder_->has_kill_limit();
}

bool JobLife::WouldWaitForDrain(absl::Time now) const {
  return SparesADrain() && now >= LastCallTime();
}

// The last call, and KILL with it, stays just ahead while a process drains.
Actions JobLife::WaitForDrain(absl::Time now) {
  const absl::Duration lead = ladder_->deadline() - LastCallTime();
  ladder_->EndStepBy(now + kLookPeriod + lead);
  output_deadline_ = std::max(output_deadline_, ladder_->deadline());
  if (std::exchange(waited_for_drain_, true)) return {};
  return {action::ReportSlow{now - ladder_->began(), absl::InfiniteDuration()}};
}

void JobLife::BeginStop(const StopOrder& order, absl::Time asked_at) {
  // A job whose daemon is still being followed counts as stopped, not as
  // exited.
  if (state_ == State::kFollowing) ended_by_itself_ = false;
  timed_outside_ =
      order.timed_outside && !job_.timeout_stop && job_.stop_ladder.empty();
  BoundOutput(order, asked_at);
  BeginLadder(PlanStop(job_, order), asked_at);
}

void JobLife::KillBy(absl::Time when) {
  ladder_->KillBy(when);
  PlanNextLook();
  AnnounceEnding();
}

void JobLife::KillNow() {
  output_deadline_ = now_;
  ladder_->KillBy(now_);
  NextStep();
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
  ladder_->Advance(now_);
  EnterStep();
}

void JobLife::EnterStep() {
  const Step& step = ladder_->step();
  exec_stop_ended_ = false;
  examined_for_ = kNever;
  if (step.kind != Step::Kind::kWait) owes_exec_stop_ = false;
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
  // A ladder that is spelled out is followed to the letter.
  const bool by_default = job_.stop_ladder.empty();
  actions_.push_back(action::TakeStep{
      .step = step,
      .ends = ladder_->deadline(),
      .may_use_term = by_default && ladder_->on_last_step(),
      .may_skip =
          by_default && step.signal == SIGHUP && !ladder_->on_last_step()});
  PlanNextLook();
}

void JobLife::AnnounceEnding() {
  actions_.push_back(action::AnnounceEnding{ladder_.has_value(), KillTime()});
}

void JobLife::TickLadder() {
  if (now_ >= ladder_->deadline()) return NextStep();
  if (now_ >= budget_signal_by_) {
    budget_signal_by_ = kNever;
    if (ladder_->SkipToSignal(job_.kill_signal.value_or(SIGTERM), now_))
      return EnterStep();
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

// Patience is counted in ticks, so the time for which foster itself was stopped
// or frozen does not count.
void JobLife::TickKill() {
  if (now_ < next_look_) return;
  next_look_ = now_ + kLookPeriod;
  patience_left_ -= kLookPeriod;
  killing_left_ -= kLookPeriod;
  const absl::Duration left = std::min(patience_left_, killing_left_);
  if (left == kExamineAhead) actions_.push_back(action::Examine{now_ + left});
  if (left > absl::ZeroDuration())
    return actions_.push_back(action::KillAgain{});
  gave_up_ = true;
  actions_.push_back(action::GiveUp{kLongestKilling - killing_left_});
  Flush();
}

void JobLife::LookAgain() {
  actions_.push_back(action::LookAgain{now_ >= LastCallTime() ? Stage::kLastCall
                                       : now_ >= LatePassTime()
                                           ? Stage::kLate
                                           : Stage::kEarly});
  PlanNextLook();
}

void JobLife::PlanNextLook() {
  next_look_ = kNever;
  if (!StepSignals()) return;
  next_look_ = now_ + kLookPeriod;
  for (const absl::Time change : {LatePassTime(), LastCallTime()}) {
    if (change > now_) next_look_ = std::min(next_look_, change);
  }
}

absl::Time JobLife::LatePassTime() const {
  const absl::Duration whole = ladder_->deadline() - ladder_->step_began();
  return ladder_->step_began() + std::min(whole / 2, kLatestLatePass);
}

absl::Time JobLife::LastCallTime() const {
  const absl::Time deadline = ladder_->deadline();
  return deadline - LastCallLead(deadline - ladder_->step_began());
}

bool JobLife::StepSignals() const {
  const Step::Kind kind = ladder_->step().kind;
  return kind == Step::Kind::kSignal || kind == Step::Kind::kHangup;
}

}  // namespace foster
