// Who gets a stop signal that can have no effect on the leader. A base image's
// STOPSIGNAL may not fit the command that runs in it.
#pragma once

#include <vector>

#include "reaper/proc/process_table.h"

namespace foster {

// False only if `signal` is known to do nothing to the process.
bool CanHeed(ProcessTable& table, pid_t pid, int signal);

struct Heir {
  Process process;
  int signal = 0;
};

// Goes down from `leader` through those that cannot heed `signal`. The first on
// each line that can, gets it; one at the end of a line that cannot, gets TERM.
std::vector<Heir> FindHeirs(ProcessTable& table, pid_t leader, int signal);

}  // namespace foster
