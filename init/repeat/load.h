// Makes the machine busy and small, as a CI runner is.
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

}  // namespace foster
