#include "reaper/job/ladder.h"

#include <algorithm>
#include <csignal>

#include "config/stop_plan.h"

namespace foster {

Ladder::Ladder(Steps steps, absl::Time now)
    : steps_(std::move(steps)), began_(now), step_began_(now) {}

absl::Time Ladder::deadline() const {
  return std::min(step_began_ + *step().time, kill_by_);
}

absl::Time Ladder::KillTime() const {
  const auto rest = absl::MakeSpan(steps_).subspan(index_);
  return std::min(step_began_ + TimeToKill(rest), kill_by_);
}

void Ladder::Advance(absl::Time now) {
  const size_t kill = steps_.size() - 1;
  index_ = now >= kill_by_ ? kill : std::min(index_ + 1, kill);
  step_began_ = now;
}

bool Ladder::SkipToSignal(int signal, absl::Time now) {
  const size_t kill = steps_.size() - 1;
  size_t target = kill;
  for (size_t at = 0; at < kill; ++at) {
    if (steps_[at].kind == Step::Kind::kSignal) target = at;
    if (steps_[at].signal == signal) break;
  }
  if (target == kill) {
    if (signal == SIGKILL) return false;
    steps_.insert(steps_.end() - 1,
                  SignalStep(signal, absl::InfiniteDuration()));
  } else if (target <= index_) {
    return false;
  }
  index_ = target;
  step_began_ = now;
  return true;
}

void Ladder::KillBy(absl::Time when) { kill_by_ = std::min(kill_by_, when); }

}  // namespace foster
