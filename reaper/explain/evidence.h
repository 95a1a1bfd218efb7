// Reads from /proc what one process is doing.
#pragma once

#include <string>

#include "reaper/proc/budget.h"
#include "reaper/proc/proc_text.h"

namespace foster {

struct Evidence {
  SignalSet ignored;
  SignalSet caught;
  SignalSet blocked;  // By every thread.
  bool running = false;
  bool uninterruptible = false;
  bool in_wait_call = false;
  bool reading_pipe = false;
  bool writing_pipe = false;
  std::string pipe;  // The pipe's link text, if it is known which.
  bool unreadable = false;
  bool may_signal = true;
};

Evidence GatherEvidence(const Process& process, const Budget& budget);

}  // namespace foster
