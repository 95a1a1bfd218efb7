// Every decision about one job: when it is ready, whether its leader's death
// was a stop, who is signalled when, and what its result is. Pure.
//
// The engine tells JobLife what has happened, with the time, and carries out
// the actions that come back. It also calls Tick at NextDeadline. Each public
// method notes the facts of its event, and then does what the table at the top
// of job_life.cc says for that event in the present state.
//
// A job is kRunning while its leader lives. When the leader ends by itself, the
// job is kLeaderGone until the engine has collected whatever else has ended. If
// processes are left it is then kLingering, and they count as leaked when
// LingerSec is up. With no limit to LingerSec it is kFollowing a daemon
// instead.
//
// A stop, a time limit, a leak, or a leader that died of a forwarded signal
// puts the job on a ladder: it is kStopping, and then kKilling. Once it is
// empty, or KILL is given up, it is kFlushing until its terminal's output is
// written, and then kEnded.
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
  Actions ReadyCheckPassed(absl::Time now);
  Actions SignalForwarded(absl::Time now, int signal);
  Actions ChildDiedOfKill(absl::Time now);
  Actions LeaderEnded(absl::Time now, const LeaderEnd& end);
  // One of these two follows the reaps, once nothing is left to collect.
  Actions ChildrenLeft(absl::Time now);
  Actions Emptied(absl::Time now);
  // The step ends at the next ChildrenLeft.
  Actions ExecStopEnded(absl::Time now);
  // The step has nothing more to wait for, so its time is up.
  Actions StepFinished(absl::Time now);
  Actions OutputDone(absl::Time now);

  // During a stop, this can only bring KILL forward.
  Actions Stop(absl::Time now, const StopOrder& order, absl::Time asked_at);
  Actions Kill(absl::Time now);
  Actions StopWithin(absl::Time now, absl::Time signal_by, absl::Time kill_by);
  // The job has no leader of its own: it is what a killed keeper has left.
  Actions StraysCame(absl::Time now, absl::Time kill_by);
  // Call it at NextDeadline or later, after collecting what has ended.
  Actions Tick(absl::Time now);

  absl::Time NextDeadline() const;
  // When KILL comes, or came, if every step takes all its time.
  absl::Time KillTime() const;
  bool on_its_way_out() const {
    return state_ != State::kRunning && state_ != State::kFollowing;
  }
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
  enum class Event {
    kCommandBegan,
    kCommandFailed,
    kReadyCheckPassed,
    kSignalForwarded,
    kChildDiedOfKill,
    kLeaderEnded,
    kChildrenLeft,
    kEmptied,
    kExecStopEnded,
    kStepFinished,
    kOutputDone,
    kStopAsked,
    kKillAsked,
    kBudgetSet,
    kStraysCame,
    kTick,
  };
  using Cell = void (JobLife::*)();
  struct Row {
    Cell running, following, leader_gone, lingering, stopping, killing,
        flushing;
  };
  struct Forwarded {
    int signal;
    absl::Time when;
  };

  static Row RowOf(Event event);
  Actions Dispatch(Event event, absl::Time now);

  // The cells of the table.
  void Ignore() {}
  void Impossible();
  void AwaitReady();
  void FailStart();
  void BecomeReady();
  void NoteSignal();
  void RenewPatience();
  void FinishExec();
  void EndStep();
  void StopStrays();
  void LoseLeader();
  void PauseForOthers();
  void LingerOrStop();
  void LookOrMoveOn();
  void KillAgain();
  void Flush();
  void End();
  void BeginStop();
  void BeginKill();
  void Hurry();
  void KillNow();
  void FitBudget();
  void LimitOutput();
  void DropOutput();
  void TickLimits();
  void TickLinger();
  void TickLadder();
  void TickKill();
  void TickOutput();

  std::optional<action::NoteFatalSignal> FatalSignal() const;
  void ReportOverdue(Limit limit);
  void ExamineIfDue();
  void BoundOutput();
  void BeginLadder(Steps steps, absl::Time began);
  void NextStep();
  void EnterStep();
  void AnnounceEnding();
  void LookAgain();
  void PlanNextLook();
  Targets TargetsNow() const;
  absl::Time DaemonsTime() const;
  absl::Time LastCallTime() const;
  absl::Time ReportTime() const;
  absl::Time ExamineTime() const;
  bool StepSignals() const;
  JobEnd Result() const;

  const JobSettings& job_;
  const bool signal_death_is_stop_;
  State state_ = State::kRunning;
  absl::Time now_;
  Actions actions_;

  // What has happened.
  std::vector<Forwarded> forwarded_;  // The last time of each signal.
  std::optional<LeaderEnd> leader_end_;
  std::optional<int> failed_status_;  // Set if the command never began.
  int fatal_signal_ = 0;  // Set if the leader's death of it is a stop.
  bool ended_by_itself_ = false;
  Limit limit_hit_ = Limit::kNone;
  bool leaked_ = false;
  Killer killer_ = Killer::kOther;
  bool gave_up_ = false;
  absl::Time emptied_at_;

  // The facts of the latest events.
  int signal_ = 0;
  int start_status_ = 0;
  StopOrder order_;
  absl::Time asked_at_;

  // Deadlines outside the ladder.
  absl::Time waiting_since_;  // The start, or the leader's end.
  absl::Time runtime_deadline_;
  absl::Time start_deadline_;
  absl::Time linger_end_ = kNever;
  absl::Time output_deadline_ = kNever;
  absl::Time budget_signal_by_ = kNever;
  absl::Time budget_kill_by_ = kNever;

  absl::Time examined_for_ = kNever;  // The ReportTime of the last Examine.

  // The stop.
  std::optional<Ladder> ladder_;
  bool drainers_ = false;  // This step follows a fatal signal that others got.
  bool exec_stop_ended_ = false;
  absl::Time next_look_ = kNever;
  std::optional<absl::Time> slow_at_;
  absl::Duration patience_left_ = kKillPatience;
  absl::Duration killing_left_ = kLongestKilling;
};

}  // namespace foster
