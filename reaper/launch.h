// One start of one of a job's commands.
#pragma once

#include <sys/types.h>

#include "reaper/job_spec.h"

namespace foster {

struct Launch {
  enum class Purpose { kLeader, kExecStop, kReadyExec };

  const JobSpec& spec;
  Purpose purpose = Purpose::kLeader;
  size_t index = 0;    // Which ExecStop or ReadyExec it is.
  pid_t main_pid = 0;  // For the others, while the leader lives.
  int pty_slave = -1;
  // Where the job writes what is meant for foster's stdout and stderr.
  int output = 1;
  int errors = 2;
  int captured_output = -1;         // In place of the job's input and outputs.
  const JobPaths* paths = nullptr;  // The child sets it, once it knows them.

  bool is_leader() const { return purpose == Purpose::kLeader; }
  const CommandLine& command() const {
    const JobSettings& job = spec.settings;
    if (is_leader()) return job.command;
    return (purpose == Purpose::kExecStop ? job.exec_stop
                                          : job.ready_exec)[index];
  }
  // The main job stays in foster's session, to share its terminal.
  bool StaysInSession() const {
    return is_leader() && spec.traits.shares_session && pty_slave < 0;
  }
};

}  // namespace foster
