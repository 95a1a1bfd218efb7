// Recognises a loop that sleeps and tries again.
#pragma once

#include "init/explain/causes/subject.h"

namespace foster {

// For a process whose first thread is in a sleep. If it seems to sleep briefly
// again and again, this adds that, and the locks for which it may be polling.
void AddRetries(Subject& subject);

// For a shell. If it seems to keep starting short commands, this adds that.
void AddShellRetries(const WaitGraph& graph, size_t node, uint64_t sleeps,
                     Finding& shell);

// Whether a shell's command was just starting or ending, which hides a loop.
bool CaughtAShellBetweenCommands(const Explanation& explanation);

// A loop may open its lock file anew each time, and then /proc does not show
// it. If the tree has locked just one file, this adds that as a hint to such
// loops.
void AddOnlyLock(const WaitGraph& graph, const TimeLimit& limit,
                 std::vector<Finding>& findings);

}  // namespace foster
