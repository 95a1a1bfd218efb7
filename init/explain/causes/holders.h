// Finds who holds the other ends of pipes and sockets, and who holds locks.
#pragma once

#include "init/explain/causes/explanation.h"

namespace foster {

// Fills in the peers of each wait that names a link, in the tree or not, and
// drops the waits that this refutes. Returns whether it has seen every
// descriptor in the tree.
bool FindHolders(const TimeLimit& limit, std::vector<Finding>& findings);

// Whether it is this process, or one that explains for a foster. Such a process
// is no part of any job, and is never named.
bool IsExplainer(const Process& process);

}  // namespace foster
