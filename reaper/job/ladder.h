// A position on a stop ladder, and its deadlines. Pure: the one ladder.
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

  // When this step's time is up. For KILL: when to give up.
  absl::Time deadline() const;

  // When KILL comes, or came, if every step takes all its time.
  absl::Time KillTime() const;

  // Moves to the next step, or straight to KILL if that is due.
  void Advance(absl::Time now);

  // Cuts this step short.
  void EndStepBy(absl::Time when) { steps_[index_].time = when - step_began_; }

  // Brings KILL forward to `when`; never puts it off.
  void KillBy(absl::Time when);

 private:
  Steps steps_;
  size_t index_ = 0;
  absl::Time began_;
  absl::Time step_began_;
  absl::Time kill_by_ = absl::InfiniteFuture();
};

}  // namespace foster
