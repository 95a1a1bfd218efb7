// What is drawn from --seed. It is the same for the same seed and run, in any
// order of runs and on any machine. Pure.
#pragma once

#include <cstdint>

#include "absl/time/time.h"
#include "config/settings.h"

namespace foster {

absl::Duration DrawDelay(const RepeatSettings& repeat, int64_t run);

struct PauseDraw {
  absl::Duration gap;  // From the start of the pause before it.
  absl::Duration length;
  uint32_t choice = 0;  // Among the processes that are there by then.
};

// The pause of --chaos that has `index` others before it.
PauseDraw DrawPause(const RepeatSettings& repeat, int64_t run, int64_t index);

}  // namespace foster
