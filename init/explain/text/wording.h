// The sentence for each cause. Pure.
#pragma once

#include <string>
#include <vector>

#include "init/explain/causes/wait_graph.h"

namespace foster {

// "sleep[41], cat[42] and 7 more".
std::string ProcessLabels(const std::vector<Peer>& processes);

// The rest are predicates, such as "ignores TERM", whose subject is a process.

// All that is known of the cause, for the tree.
std::string FullSentence(const Explanation& explanation, const WaitGraph& graph,
                         size_t node, Cause cause);

// The same for the first line: one wait, one peer and no descriptor's number.
std::string BriefSentence(const Explanation& explanation,
                          const WaitGraph& graph, size_t node, Cause cause);

// As brief, for a given wait of `node` and a given peer.
std::string LinkSentence(const WaitGraph& graph, size_t node, const Wait& wait,
                         const Peer& peer);

}  // namespace foster
