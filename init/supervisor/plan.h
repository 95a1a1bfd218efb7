// A config whose users and capabilities are resolved: ready to run.
#pragma once

#include <map>
#include <vector>

#include "absl/status/statusor.h"
#include "config/load.h"
#include "config/stop_plan.h"
#include "reaper/job_spec.h"

namespace foster {

// As PID 1, foster ends with this long a wait for what entered its namespace.
inline constexpr absl::Duration kNamespaceGrace = absl::Seconds(2);

struct Plan {
  InitSettings init;
  std::vector<JobSpec> jobs;  // In start order; the main job, if any, is last.
  JobSpec main;               // Also with Pause: what spawned jobs inherit.
  std::vector<JobSettings> left_out;
  std::map<int, absl::Duration> delay_of_turn;  // Those that have one.
};

absl::StatusOr<Config> ReadConfig(const Assignments& flags, Words command,
                                  const Environment& environment,
                                  Findings* findings = nullptr);

// Logs the config's warnings, and those about each job's user. A user that an
// earlier oneshot job may yet make is no error. The error has a line for each
// job that has one.
absl::StatusOr<Plan> MakePlan(Config config);

// Call it when the oneshot before `plan.jobs[next]` has succeeded. It looks the
// users of `plan.main` and of the jobs from `next` on up again. This is the
// only time that a user changes, so no job can choose who it or a later one
// runs as.
void RenewUsers(Plan& plan, size_t next);

// The error of a job whose identity is still pending when its turn comes.
absl::Status WhyUserIsMissing(const JobSettings& job);

// How a job in `turn` is asked to stop when everything stops. `cause` has what
// all jobs share.
StopOrder OrderInTurn(const Plan& plan, int turn, bool has_timeout_stop,
                      StopOrder cause);

// "job cron is left out: ConditionEnvironment=CRON=1 does not hold".
std::string DescribeLeftOut(const JobSettings& job);

// For `spawn`. Whoever can write the FIFO can run anything as the main job's
// user, and must get no more than that.
absl::StatusOr<JobSpec> SpecForRequest(JobSettings requested,
                                       const JobSpec& main);

}  // namespace foster
