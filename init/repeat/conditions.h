// What runs are given to run under: few processors, busy ones, or a network of
// their own.
#pragma once

#include <sys/types.h>

#include <vector>

#include "absl/status/status.h"

namespace foster {

// Pins this process, and all that it starts, to `count` processors.
absl::Status PinToProcessors(int count);

// Busy processes that end with this object, or with this process.
class Load {
 public:
  Load() = default;
  Load(const Load&) = delete;
  Load& operator=(const Load&) = delete;
  ~Load();

  absl::Status Start(int count);
  void Signal(int signal) const;

 private:
  std::vector<pid_t> pids_;
};

// Moves this process to a new network namespace, whose loopback is up. If it
// lacks the privilege, it first enters a user namespace with its own ids.
absl::Status EnterOwnNetwork();

}  // namespace foster
