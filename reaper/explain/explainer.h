// Turns evidence into causes: the one explainer.
#pragma once

#include <vector>

#include "reaper/explain/evidence.h"
#include "reaper/explain/explanation.h"
#include "reaper/proc/signal_history.h"

namespace foster {

// `signal` may be 0. `history` is null if the signal was not sent by foster.
CauseSet FindCauses(const Process& process, const Evidence& evidence,
                    int signal, const SignalHistory* history);

// Looks at `roots` and their descendants, and touches none of them.
Explanation Explain(const std::vector<pid_t>& roots, int signal,
                    const SignalHistory* history, absl::Time deadline);

}  // namespace foster
