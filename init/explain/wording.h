// The sentence for each cause. Pure.
#pragma once

#include <string>
#include <vector>

#include "init/explain/wait_graph.h"

namespace foster {

// "sleep[41]".
std::string ProcessLabel(const Peer& process);

// "sleep[41], cat[42] and 7 more".
std::string ProcessLabels(const std::vector<Peer>& processes);

// A predicate whose subject is the process of `node`: "ignores TERM".
std::string CauseSentence(const Explanation& explanation,
                          const WaitGraph& graph, size_t node, Cause cause);

}  // namespace foster
