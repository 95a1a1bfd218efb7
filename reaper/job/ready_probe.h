// Finds out when a job's ReadyPath says that it is ready.
#pragma once

#include <sys/stat.h>

#include <string>

#include "reaper/os/event_loop.h"
#include "reaper/spawn/job_spec.h"

namespace foster {

// It polls, since nothing announces that a socket has begun to listen.
class ReadyProbe {
 public:
  // Make it before the job starts: a file from an earlier run must not count.
  // `spec` must outlive this.
  ReadyProbe(const JobSpec& spec, Callback on_ready);

  // Looks now, and goes on looking until the job is ready.
  void Check();

  // What has not happened yet, for a message.
  std::string Awaited() const;

 private:
  bool IsReady() const;

  const JobSpec& spec_;
  std::string path_;
  Callback on_ready_;
  struct stat before_ {};
  absl::Duration period_ = absl::Milliseconds(1);
  Timer timer_;
  Timer slow_;
};

}  // namespace foster
