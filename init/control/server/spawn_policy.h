// What a job that is spawned by request inherits, and may not ask for.
#pragma once

#include "absl/status/statusor.h"
#include "reaper/job_spec.h"

namespace foster {

// Whoever can write the FIFO can run anything as the main job's user, and must
// get no more than that.
absl::StatusOr<JobSpec> SpecForRequest(JobSettings requested,
                                       const JobSpec& main);

}  // namespace foster
