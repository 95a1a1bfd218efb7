// Finds the processes that wait for each other, with no way out. Pure.
#pragma once

#include <vector>

#include "init/explain/causes/explanation.h"

namespace foster {

// The positions of the findings that are on a cycle of waits, where everybody
// who could end one of those waits is stuck as well.
std::vector<size_t> FindDeadlocked(const Explanation& explanation);

}  // namespace foster
