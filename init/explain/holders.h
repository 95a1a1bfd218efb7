// Finds who holds the other ends of pipes and sockets, and who holds locks.
#pragma once

#include "init/explain/evidence.h"

namespace foster {

// Fills in the peers of each wait that names a link, in the tree or not.
// Returns whether it has seen every descriptor in the tree.
bool FindHolders(const Depth& depth, const TimeLimit& limit,
                 std::vector<Finding>& findings);

}  // namespace foster
