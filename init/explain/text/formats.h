// An explanation for people and for programs. Pure.
#pragma once

#include <string>

#include "init/explain/causes/explanation.h"

namespace foster {

// A headline, a tree, and what to try: a few dozen lines at most, however large
// the tree.
std::string ExplanationText(const Explanation& explanation);

// The `processes` array, with at most `most` entries: the first ones, and the
// one that holds the others up.
std::string ProcessesJson(const Explanation& explanation, size_t most);

}  // namespace foster
