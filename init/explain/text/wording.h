// The parts of the text: the sentence and the advice for each cause, and the
// first line. Pure.
#pragma once

#include <string>
#include <vector>

#include "init/explain/causes/holdup.h"

namespace foster {

// "sleep[41], cat[42] and 7 more".
std::string ProcessLabels(const std::vector<Peer>& processes);

// The next four are predicates, such as "ignores TERM", whose subject is a
// process.

// All that is known of the cause, for the tree.
std::string FullSentence(const Explanation& explanation, const WaitGraph& graph,
                         size_t node, Cause cause);

// What its side threads wait for that has a name, such as an address; or "".
std::string SideSentence(const WaitGraph& graph, size_t node);

// As FullSentence, for the first line: one wait, one peer and no descriptor's
// number.
std::string BriefSentence(const Explanation& explanation,
                          const WaitGraph& graph, size_t node, Cause cause);

// As brief, for a given wait of `node` and a given peer.
std::string LinkSentence(const WaitGraph& graph, size_t node, const Wait& wait,
                         const Peer& peer);

// For a cause of the process of `node`. "" if there is nothing to add.
std::string Advice(const Explanation& explanation, const WaitGraph& graph,
                   size_t node, Cause cause);

// For a wait of `waiter` on a pipe, a socket or a lock that `holder` keeps
// going.
const char* AdviceOnHeld(const Process& waiter, const Wait& wait,
                         const Peer& holder);

// One short sentence: who is stuck, on what, and because of whom.
std::string Headline(const Explanation& explanation, const WaitGraph& graph,
                     const Holdup& holdup);

// Lines for below the tree, on what the first line cannot be sure of.
std::string Caveats(const WaitGraph& graph, const Holdup& holdup);

// "is unreadable to this user; ask as root".
const char* DenialSentence(Denial denial);

}  // namespace foster
