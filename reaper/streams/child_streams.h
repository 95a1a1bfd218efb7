// Gives a starting child its streams, so that it spoils them for no other job.
#pragma once

#include <functional>

#include "absl/status/status.h"
#include "reaper/launch.h"

namespace foster {

// Whether the job can write straight to the stream `fd` beside other jobs.
bool CanShare(int fd, const JobSpec& spec);

// Keeps the child's flags on its streams from other jobs, and lets its user
// open them by name. Call it before the child takes the job's identity.
void ShareStreams(const Launch& launch);

// Call it with the job's identity. It may block. With a PTY, foster does the
// copying, so Input and Output are sent back over `channel`.
absl::Status SetUpStreams(const Launch& launch, int channel);

// Returns what gives foster's terminal back to the owner that it has now.
std::function<void()> KeepTerminalOwner();

}  // namespace foster
