// Finds who holds the ends of pipes.
#pragma once

#include <string>
#include <vector>

#include "reaper/identity/borrowed_identity.h"
#include "reaper/proc/budget.h"
#include "reaper/proc/proc_text.h"

namespace foster {

struct PipeEnd {
  std::string link;  // "pipe:[123]", or the path of a FIFO.
  bool reads = false;
  bool writes = false;
};

// The descriptors of `pid` whose link starts with `prefix`.
std::vector<PipeEnd> PipeEndsOf(pid_t pid, absl::string_view prefix,
                                const Budget& budget);

// The identity with which foster can look into a process. Root without
// CAP_SYS_PTRACE cannot look into another user's, but that user can.
Identity InspectorOf(const ProcessStatus& status);

}  // namespace foster
