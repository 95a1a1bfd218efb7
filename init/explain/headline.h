// The first line of an explanation. Pure.
#pragma once

#include <string>

#include "init/explain/holdup.h"

namespace foster {

std::string Headline(const Explanation& explanation, const WaitGraph& graph,
                     const Holdup& holdup);

}  // namespace foster
