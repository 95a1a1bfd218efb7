// All that is needed to run one job.
#pragma once

#include <cstdint>

#include "config/settings.h"
#include "reaper/identity/identity.h"
#include "reaper/spawn/origin.h"

namespace foster {

struct JobSpec {
  int64_t id = 0;
  JobSettings settings;
  Identity identity;
  const Origin* origin = nullptr;
  int foreground_terminal = -1;  // The job takes this terminal's foreground.
  bool wants_events = false;
  bool wants_ready = true;  // Whether kReady must come without delay.
  bool log_reaps = false;

  bool is_main() const { return settings.role == JobRole::kMain; }
};

}  // namespace foster
