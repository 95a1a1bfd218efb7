// What to try for each cause, to fit the program and the settings. Pure.
#pragma once

#include <string>

#include "init/explain/causes/wait_graph.h"

namespace foster {

// For a cause of the process of `node`. "" if there is nothing to add.
std::string Advice(const Explanation& explanation, const WaitGraph& graph,
                   size_t node, Cause cause);

inline constexpr char kAdviceOnIdlePool[] =
    "A worker may have been killed with its task, or the pool was never "
    "closed.";

// For a wait of `waiter` on a pipe, a socket or a lock that `holder` keeps
// going.
const char* AdviceOnHeld(const Process& waiter, const Wait& wait,
                         const Peer& holder);

}  // namespace foster
