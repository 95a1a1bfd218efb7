// The sentence for each cause. Pure.
#pragma once

#include <string>
#include <vector>

#include "init/explain/wait_graph.h"

namespace foster {

// "sleep[41]", or with a title "python3[41] (manage.py)".
std::string ProcessLabel(const Peer& process);

// What a title adds to a label: " (manage.py)", or "".
std::string TitleSuffix(const Peer& process);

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

// The wait with this cause that says the most. Null if there is none.
const Wait* MainWait(const Finding& finding, Cause cause);

}  // namespace foster
