// The wait of a thread that is blocked on one pipe, socket, terminal or lock.
#pragma once

#include "init/explain/causes/subject.h"

namespace foster {

// Where the system call is hidden, it adds each descriptor that fits, as a
// guess.
void AddDescriptorWaits(const Thread& thread, Subject& subject);

// For a stopped process: adds a wait if it was stopped for using its terminal.
void AddTerminalStop(const Thread& thread, Subject& subject);

}  // namespace foster
