// Gives a starting child its streams, so that it spoils them for no other job.
#pragma once

#include <vector>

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

// Gives foster's terminal back to its owner at the end of the scope.
class TerminalOwnerGuard {
 public:
  TerminalOwnerGuard();
  TerminalOwnerGuard(const TerminalOwnerGuard&) = delete;
  TerminalOwnerGuard& operator=(const TerminalOwnerGuard&) = delete;
  ~TerminalOwnerGuard();

 private:
  std::vector<std::pair<int, uid_t>> owners_;  // By descriptor.
};

}  // namespace foster
