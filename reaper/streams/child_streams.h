// Gives a starting child its Input, Output and ErrorOutput.
#pragma once

#include "absl/status/status.h"
#include "reaper/launch.h"
#include "reaper/os/fd.h"

namespace foster {

// Keeps the child's flags on its streams from other jobs, and lets its user
// open them by name. Call it before the child takes the job's identity.
void ShareStreams(const Launch& launch);

// Call it with the job's identity. It may block. With a PTY, foster does the
// copying, so Input and Output are sent back over `channel`.
absl::Status SetUpStreams(const Launch& launch, int channel);

}  // namespace foster
