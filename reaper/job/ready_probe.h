// Finds out when a job's ReadyPath says that it is ready.
#pragma once

#include <sys/stat.h>

#include <string>

#include "reaper/identity/identity.h"
#include "reaper/os/event_loop.h"

namespace foster {

// It polls, since nothing announces that a socket has begun to listen.
class ReadyProbe {
 public:
  // Make it before the job starts: a file from an earlier run must not count.
  ReadyProbe(std::string path, const Identity& identity, Callback on_ready);

  // Looks now, and goes on looking until the job is ready.
  void Check();

 private:
  bool IsReady() const;

  std::string path_;
  const Identity& identity_;
  Callback on_ready_;
  struct stat before_ {};
  absl::Duration period_ = absl::Milliseconds(1);
  Timer timer_;
};

}  // namespace foster
