// The life of one job as a state machine: an event and the time go in, and
// actions come out. Pure.
//
//   kRunning    --leader ends--> kLeaderGone   --stop, time limit--> kStopping
//   kLeaderGone --others left--> kLingering, or kStopping if a signal ended it
//   kLingering  --time is up, or stop--> kStopping
//   any         --empty, or KILL given up--> kEnded
#pragma once

#include <optional>
#include <vector>

#include "config/settings.h"
#include "config/stop_plan.h"
#include "reaper/job/job_end.h"
#include "reaper/job/ladder.h"

namespace foster {

enum class Action {
  kAnnounceEnding,  // The job is on its way out, or its KILL moved closer.
  kNameLeaks,
  kTakeStep,    // Do what step() says.
  kResumeStep,  // The same, but who got the last signal counts as signalled.
  kLookAgain,   // Signal the children that were adopted since.
  kReportSlow,
  kExamine,  // KILL is near: find out now who is left, and why.
  kEnd,
};

using Actions = std::vector<Action>;

class JobLife {
 public:
  enum class Limit { kNone, kRuntime, kStart };

  // `job` must outlive this.
  JobLife(const JobSettings& job, absl::Time now);

  void BecameReady();
  // `by_stop_signal`: a signal that foster forwarded, or Ctrl-C, ended it.
  Actions LeaderEnded(absl::Time now, bool by_stop_signal);
  // The result of each look at the children after a reap.
  Actions ChildrenSeen(absl::Time now, bool any_left);
  // The step ends at the next ChildrenSeen, which may find the job empty.
  void ExecStopEnded();
  // It could not start, so the step's time is up.
  void ExecStopFailed(absl::Time now) { ladder_->EndStepBy(now); }
  // During a stop, this can only bring KILL forward.
  Actions Stop(absl::Time now, const StopOrder& order);
  Actions Kill(absl::Time now);
  // Call it at NextDeadline, or later.
  Actions Tick(absl::Time now);

  absl::Time NextDeadline() const;
  absl::Time KillTime() const;
  bool stopping() const { return phase_ == Phase::kStopping; }
  bool ended() const { return phase_ == Phase::kEnded; }
  Limit limit_hit() const { return limit_hit_; }
  // Only once a stop has begun.
  const Step& step() const { return ladder_->step(); }
  absl::Time stop_began() const { return ladder_->began(); }
  bool StepSignals() const;

  // Whether a step's signal is due to the children that foster adopted.
  bool ReachesAdopted(absl::Time now) const;

  // All of the end but the leader's status and the number of leaks.
  JobEnd End(absl::Time now) const;

 private:
  enum class Phase { kRunning, kLeaderGone, kLingering, kStopping, kEnded };

  Actions BeginLadder(Steps steps, absl::Time now, Action first);
  Actions NextStep(absl::Time now);
  void EnterStep(absl::Time now);
  Actions TickLadder(absl::Time now);
  Actions TickLimits(absl::Time now);
  absl::Time ExamineTime() const;

  const JobSettings& job_;
  Phase phase_ = Phase::kRunning;
  std::optional<Ladder> ladder_;
  absl::Time runtime_deadline_;
  absl::Time start_deadline_;
  absl::Time linger_end_ = absl::InfiniteFuture();
  absl::Time look_again_ = absl::InfiniteFuture();
  std::optional<absl::Time> slow_at_;
  Limit limit_hit_ = Limit::kNone;
  bool leader_ended_ = false;
  bool ended_by_itself_ = false;
  bool exec_stop_ended_ = false;
  bool examined_ = false;
  bool gave_up_ = false;
};

}  // namespace foster
