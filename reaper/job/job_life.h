// Every decision about one job: when it is ready, whether its leader's death
// was a stop, when each step is due, and what its result is. Pure.
//
// The engine tells JobLife what has happened, with the time, and carries out
// the actions that come back. It also calls Tick at NextDeadline.
//
// A job is kRunning while its leader lives. When the leader ends by itself, the
// job is kLeaderGone until the engine has collected whatever else has ended. If
// processes are left it is then kLingering, and they count as leaked when
// LingerSec is up. With no limit to LingerSec, or after a oneshot, it is
// kFollowing them instead.
//
// A stop, a time limit, a leak, or a death of a forwarded signal puts the job
// on a ladder: it is kStopping, and then kKilling. Once it is empty, or KILL is
// given up, it is kFlushing until its output is written, and then kEnded.
#pragma once

#include <csignal>
#include <optional>

#include "config/stop_plan.h"
#include "config/traits.h"
#include "reaper/job/actions.h"
#include "reaper/job/ladder.h"

namespace foster {

// Whether the job is ready only once a check of its own says so.
bool HasReadyCheck(const JobSettings& job);

class JobLife {
 public:
  struct LeaderEnd {
    ExitStatus status;
    bool had_keyboard = false;  // Its group held the terminal's foreground.
  };

  // `job` must outlive this.
  JobLife(const JobSettings& job, const JobTraits& traits, absl::Time now);

  Actions CommandBegan(absl::Time now);
  Actions CommandFailed(absl::Time now, int status);
  Actions ReadyCheckPassed();
  void SignalForwarded(absl::Time now, int signal);
  // All who got a forwarded signal in the leader's place have ended.
  void RecipientsEnded(absl::Time now);
  // For every child. `adopted` is false for those that foster started.
  void ChildEnded(ExitStatus status, bool adopted);
  Actions LeaderEnded(absl::Time now, const LeaderEnd& end);
  // One of these two follows the reaps, once nothing is left to collect.
  Actions ChildrenLeft(absl::Time now);
  Actions Emptied(absl::Time now);
  // The step ends at the next ChildrenLeft.
  void ExecStopEnded() { exec_stop_ended_ = OnStep(Step::Kind::kExec); }
  // The step has nothing more to wait for, so its time is up.
  void StepFinished(absl::Time now);
  Actions OutputDone();

  // During a stop, this can only bring KILL forward.
  Actions Stop(absl::Time now, const StopOrder& order, absl::Time asked_at);
  Actions Kill(absl::Time now);
  Actions StopWithin(absl::Time now, absl::Time signal_by, absl::Time kill_by);
  // The job has no leader of its own: it is what a killed keeper has left.
  Actions StraysCame(absl::Time now, absl::Time kill_by);
  // Call it at NextDeadline or later, after collecting what has ended.
  Actions Tick(absl::Time now);

  // The default limit does not cut a drain that the platform is timing.
  bool SparesADrain() const;
  // If the first is true and a process drains, call the second before Tick.
  bool WouldWaitForDrain(absl::Time now) const;
  Actions WaitForDrain(absl::Time now);

  absl::Time NextDeadline() const;
  // When KILL comes, or came, if every step takes all its time.
  absl::Time KillTime() const;
  bool on_its_way_out() const { return state_ > State::kFollowing; }
  bool stopping() const { return state_ == State::kStopping; }
  bool OnStep(Step::Kind kind) const {
    return stopping() && ladder_->step().kind == kind;
  }
  bool killing() const { return state_ == State::kKilling; }
  bool ended() const { return state_ == State::kEnded; }
  Killer killer() const { return killer_; }

 private:
  static constexpr absl::Time kNever = absl::InfiniteFuture();
  static constexpr absl::Duration kExamineAhead = absl::Milliseconds(500);

  // A job only ever moves down this list.
  enum class State {
    kRunning,
    kFollowing,
    kLeaderGone,
    kLingering,
    kStopping,
    kKilling,
    kFlushing,
    kEnded,
  };
  struct Forwarded {
    int signal;
    absl::Time when;
  };

  Actions TakeActions() { return std::exchange(actions_, {}); }
  bool before_ladder() const { return state_ < State::kStopping; }

  void AwaitReady();
  void BecomeReady();
  std::optional<action::NoteFatalSignal> FatalSignal() const;
  void TickLimits();
  void TickLinger();
  void TickOutput();
  void ReportOverdue(Limit limit);
  absl::Time ReportTime() const;
  absl::Time ExamineTime() const;
  void ExamineIfDue();
  void Flush();
  void BoundOutput(const StopOrder& order, absl::Time asked_at);
  void DropOutput();
  JobEnd Result() const;

  // These are in job_life_stop.cc.
  void BeginStop(const StopOrder& order, absl::Time asked_at);
  void BeginLadder(Steps steps, absl::Time began);
  void KillBy(absl::Time when);
  void KillNow();
  void NextStep();
  void EnterStep();
  void AnnounceEnding();
  void TickLadder();
  void TickKill();
  void LookAgain();
  void PlanNextLook();
  absl::Time LatePassTime() const;
  absl::Time LastCallTime() const;
  bool StepSignals() const;

  const JobSettings& job_;
  const bool signal_death_is_stop_;
  const bool keeps_leftovers_;
  State state_ = State::kRunning;
  absl::Time now_;
  Actions actions_;

  // What has happened.
  std::vector<Forwarded> forwarded_;  // The last time of each signal.
  std::optional<LeaderEnd> leader_end_;
  // Set while the job has the status of its last process.
  std::optional<ExitStatus> followed_status_;
  std::optional<int> failed_status_;  // Set if the command never began.
  bool ended_by_itself_ = false;
  bool owes_exec_stop_ = false;  // So it stays even if it is empty.
  Limit limit_hit_ = Limit::kNone;
  bool leaked_ = false;
  Killer killer_ = Killer::kOther;
  bool gave_up_ = false;
  absl::Time emptied_at_;

  // Deadlines outside the ladder.
  absl::Time waiting_since_;  // The start, or the leader's end.
  absl::Time runtime_deadline_;
  absl::Time start_deadline_;
  absl::Time linger_end_ = kNever;
  absl::Time wrappers_end_ = kNever;  // After RecipientsEnded.
  absl::Time output_deadline_ = kNever;
  absl::Time budget_signal_by_ = kNever;
  absl::Time budget_kill_by_ = kNever;

  absl::Time examined_for_ = kNever;  // The ReportTime of the last Examine.

  // The stop.
  std::optional<Ladder> ladder_;
  bool timed_outside_ = false;
  bool waited_for_drain_ = false;
  bool exec_stop_ended_ = false;
  absl::Time next_look_ = kNever;
  std::optional<absl::Time> slow_at_;
  absl::Duration patience_left_ = kKillPatience;
  absl::Duration killing_left_ = kLongestKilling;
};

}  // namespace foster
