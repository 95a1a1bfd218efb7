// A config whose users and capabilities are resolved: ready to run.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "config/load.h"
#include "reaper/job_spec.h"

namespace foster {

struct Plan {
  InitSettings init;
  std::vector<JobSpec> jobs;  // In start order; the main job, if any, is last.
  JobSpec main;               // Also with Pause: what spawned jobs inherit.
  std::vector<JobSettings> left_out;
};

absl::StatusOr<Config> ReadConfig(const Assignments& flags, Words command,
                                  const Environment& environment,
                                  Words* all_errors = nullptr);

// Logs the config's warnings, and those about each job's user. A user that an
// earlier oneshot job may yet make is no error. The error has a line for each
// job that has one.
absl::StatusOr<Plan> MakePlan(Config config);

// Looks the job's user up again, since the jobs before it may have changed it.
absl::Status RenewIdentity(JobSpec& spec);
// The same for `plan.main`. After an error, no job can be spawned.
absl::Status RenewSpawnedIdentity(Plan& plan);

// "job cron is left out: ConditionEnvironment=CRON=1 does not hold".
std::string DescribeLeftOut(const JobSettings& job);

}  // namespace foster
