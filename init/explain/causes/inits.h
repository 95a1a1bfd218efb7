// Leads from an init to what it runs, since its own waits are never the hang.
#pragma once

#include "init/explain/causes/subject.h"

namespace foster {

// Returns false, and adds nothing, if the subject is no init.
bool AddInitWait(Subject& subject);

}  // namespace foster
