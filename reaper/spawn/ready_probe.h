// Finds out when a job's ReadyPath and ReadyExec say that it is ready.
#pragma once

#include <sys/stat.h>

#include <string>

#include "reaper/job_spec.h"
#include "reaper/os/event_loop.h"
#include "reaper/spawn/ready_command.h"

namespace foster {

// It polls, since nothing announces that a socket has begun to listen. The path
// comes first, and the command runs once that holds.
class ReadyProbe {
 public:
  // Make it before the job starts: a file from an earlier run must not count.
  // `spec` must outlive this.
  ReadyProbe(const JobSpec& spec, Callback on_ready);

  // Looks now, and goes on looking until the job is ready.
  void Begin(pid_t leader);
  // Looks once more, if that takes no time: the job is about to be judged.
  void LookNow();
  // Looks no more.
  void Cancel();

  // For every reap. Returns whether `pid` was the command's.
  bool OnChildEnded(pid_t pid, ExitStatus status);
  // The leader's pid may be a stranger's from now on.
  void ForgetLeader() { leader_ = 0; }

  // Whether deaths by KILL may be those of a check that was cut short.
  bool killed_command() const { return command_.killed_one(); }
  // What has not happened yet, for a message.
  std::string Awaited() const;

 private:
  bool has_command() const { return !spec_.settings.ready_exec.empty(); }
  void Look();
  void RetryCommand();
  bool PathIsReady() const;

  const JobSpec& spec_;
  std::string path_;
  Callback on_ready_;
  struct stat before_ {};
  bool path_holds_;
  bool cancelled_ = false;
  pid_t leader_ = 0;
  ReadyCommand command_;
  absl::Duration path_period_ = absl::Milliseconds(1);
  absl::Duration command_pause_ = absl::Milliseconds(10);
  Timer timer_;
  Timer slow_;
};

}  // namespace foster
