// What a child does between its fork and its exec.
#pragma once

#include <sys/types.h>

#include "reaper/launch.h"
#include "reaper/spawn/job_environment.h"

namespace foster {

// Returns only on failure. Anything here may block, which is why the child
// does it.
StartFailure BecomeCommand(const Launch& launch, JobEnvironment& environment,
                           int channel);

}  // namespace foster
