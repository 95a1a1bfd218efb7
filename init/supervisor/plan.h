// A config whose users and capabilities are resolved: ready to run.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "config/load.h"
#include "reaper/spawn/job_spec.h"

namespace foster {

struct Plan {
  InitSettings init;
  std::vector<JobSpec> jobs;  // In start order; the main job, if any, is last.
  JobSpec main;               // Also with Pause: what spawned jobs inherit.
};

absl::StatusOr<Config> ReadConfig(const Assignments& flags, Words command,
                                  const Environment& environment);

// Logs the config's warnings, and one for each job that foster could not
// signal.
absl::StatusOr<Plan> MakePlan(Config config);

}  // namespace foster
