// The waits that involve no other process: sleeps, and threads that wait for
// each other.
#pragma once

#include "init/explain/causes/subject.h"

namespace foster {

void AddSleep(const Thread& thread, Subject& subject);

// For a process none of whose threads waits for anything outside it.
void AddThreadsWait(const std::vector<Thread>& threads, Subject& subject);

// Whether the runtime started it for its own housekeeping.
bool IsRuntimeThread(const Thread& thread, const Finding& finding);

}  // namespace foster
