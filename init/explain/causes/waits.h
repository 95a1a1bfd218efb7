// Turns what the threads of a process do into its waits.
#pragma once

#include "init/explain/causes/subject.h"

namespace foster {

// Fills in the waits of the subject's finding. Peers that hold a descriptor are
// left to FindHolders.
void ReadWaits(Subject& subject);

}  // namespace foster
