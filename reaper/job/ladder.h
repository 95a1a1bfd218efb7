// A position on a stop ladder, and its deadlines. Pure.
#pragma once

#include "absl/time/time.h"
#include "config/values/steps.h"

namespace foster {

class Ladder {
 public:
  // `steps` come from stop_plan.h. The first one begins at `now`.
  Ladder(Steps steps, absl::Time now);

  const Step& step() const { return steps_[index_]; }
  absl::Time began() const { return began_; }

  absl::Time step_began() const { return step_began_; }
  // Whether only KILL comes after this step.
  bool on_last_step() const { return index_ + 2 == steps_.size(); }
  // When this step's time is up. Not for KILL, which has no time.
  absl::Time deadline() const;

  // When KILL comes, or came, if every step takes all its time.
  absl::Time KillTime() const;

  // Moves to the next step, or straight to KILL if that is due.
  void Advance(absl::Time now);

  // Moves on to the step that sends `signal`, or else to the last signal step.
  // A ladder with neither gets one. False if that step has been reached
  // already.
  bool SkipToSignal(int signal, absl::Time now);
  // Gives this step another end.
  void EndStepBy(absl::Time when) { steps_[index_].time = when - step_began_; }

  // Brings KILL forward to `when`; never puts it off.
  void KillBy(absl::Time when);
  bool has_kill_limit() const { return kill_by_ != absl::InfiniteFuture(); }

 private:
  Steps steps_;
  size_t index_ = 0;
  absl::Time began_;
  absl::Time step_began_;
  absl::Time kill_by_ = absl::InfiniteFuture();
};

}  // namespace foster
