// An explanation for programs. Pure.
#pragma once

#include <string>

#include "init/explain/causes/explanation.h"

namespace foster {

// The `processes` array, with at most `most` entries: the first ones, and the
// one that holds the others up.
std::string ProcessesJson(const Explanation& explanation, size_t most);

}  // namespace foster
