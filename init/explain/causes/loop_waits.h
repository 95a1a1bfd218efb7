// The waits of a thread in poll, select or epoll.
#pragma once

#include "init/explain/causes/subject.h"

namespace foster {

// Adds a wait for each thing outside the process that the thread watches,
// listeners first. Returns false if there is none.
bool AddLoopWaits(const Thread& thread, Subject& subject);

}  // namespace foster
