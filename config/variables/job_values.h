// Puts the variables into the settings of a job.
#pragma once

#include "config/variables/expander.h"

namespace foster {

struct JobValues {
  Words environment;
  JobPaths paths;
  Words command;
};

// `environment` is all that the job has before its Environment, and `command`
// is one of its own. With ExecStart the others are tried too, so that no job
// starts whose stop could not run. `unset` is the Expander's.
absl::StatusOr<JobValues> ExpandJob(const JobSettings& job,
                                    const CommandLine& command,
                                    const Environment& environment,
                                    VariableNames* unset = nullptr);

// For the paths that are needed before any EnvironmentFile is read: ReadyPath,
// and those files themselves.
absl::StatusOr<Words> ExpandEarlyPaths(const JobSettings& job,
                                       absl::string_view key,
                                       const Words& paths,
                                       const Environment& environment,
                                       VariableNames* unset = nullptr);

// An empty variable counts as unset here, or the job could run as root.
absl::Status ExpandUser(JobSettings& job, Environment environment,
                        VariableNames* unset);

// For the load. It fills in User and Group, and finds each error that can be
// known from foster's own `environment`.
absl::Status SettleVariables(const InitSettings& init, JobSettings& job,
                             const Environment& environment,
                             VariableNames* unset);
// The same for the paths of [Init], which it fills in.
absl::Status SettleVariables(InitSettings& init, const Environment& environment,
                             VariableNames* unset);

}  // namespace foster
