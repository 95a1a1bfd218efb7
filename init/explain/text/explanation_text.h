// An explanation for people: a headline, a tree, and what to try. Pure.
#pragma once

#include <string>

#include "init/explain/causes/explanation.h"

namespace foster {

// A few dozen lines at most, however large the tree.
std::string ExplanationText(const Explanation& explanation);

}  // namespace foster
