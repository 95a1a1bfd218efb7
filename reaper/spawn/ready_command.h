// Runs a job's ReadyExec, one attempt at a time, and keeps its last words.
#pragma once

#include <string>

#include "reaper/report/job_end.h"
#include "reaper/spawn/spawner.h"

namespace foster {

class ReadyCommand {
 public:
  // `spec` must outlive this.
  explicit ReadyCommand(const JobSpec& spec);

  // False if no process could be made.
  bool Start(pid_t leader);
  // For the reap of `pid()`.
  void OnEnded(ExitStatus status);
  // Kills the attempt that is running, if any, with its group.
  void Cancel();

  pid_t pid() const { return pid_; }  // 0 unless an attempt is unreaped.
  bool killed_one() const { return killed_one_; }
  // How the attempts have gone, for a message.
  std::string Describe() const;

 private:
  bool ReadOutput();

  const JobSpec& spec_;
  Spawner spawner_;
  pid_t pid_ = 0;
  bool killed_one_ = false;
  Fd output_;
  Watch readable_;
  ExitStatus last_status_;
  std::string start_failure_;
  std::string last_output_;
  bool output_is_stale_ = false;  // It is from an earlier attempt.
};

}  // namespace foster
