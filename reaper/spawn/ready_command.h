// Runs a job's ReadyExec commands, one at a time, and keeps their last output.
#pragma once

#include <string>

#include "reaper/report/job_end.h"
#include "reaper/spawn/spawner.h"

namespace foster {

class ReadyCommand {
 public:
  // `spec` must outlive this.
  explicit ReadyCommand(const JobSpec& spec);

  // Starts ReadyExec number `index`. False if no process could be made.
  bool Start(pid_t leader, size_t index = 0);
  // For the reap of `pid()`.
  void OnEnded(ExitStatus status);
  // Kills the attempt that is running, if any, with its group.
  void Cancel();

  pid_t pid() const { return pid_; }       // 0 unless an attempt is unreaped.
  size_t index() const { return index_; }  // That of the last attempt.
  bool killed_one() const { return killed_one_; }
  // How the attempts have gone, for a message.
  std::string Describe() const;

 private:
  bool ReadOutput();

  const JobSpec& spec_;
  Spawner spawner_;
  pid_t pid_ = 0;
  size_t index_ = 0;
  bool killed_one_ = false;
  Fd output_;
  Watch readable_;
  // How the last attempt of each command went.
  struct Attempt {
    ExitStatus status;
    std::string start_failure;
    std::string output;
  };
  std::vector<Attempt> last_;
  bool output_is_stale_ = false;  // It is from an earlier attempt.
};

}  // namespace foster
