// The first line of an explanation, and the doubts about it. Pure.
#pragma once

#include <string>

#include "init/explain/causes/holdup.h"

namespace foster {

// One short sentence: who is stuck, on what, and because of whom.
std::string Headline(const Explanation& explanation, const WaitGraph& graph,
                     const Holdup& holdup);

// Lines for below the tree, on what the first line cannot be sure of.
std::string Caveats(const WaitGraph& graph, const Holdup& holdup);

// "is unreadable to this user; ask as root".
const char* DenialSentence(Denial denial);

}  // namespace foster
