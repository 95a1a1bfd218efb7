// The sentence for each cause, and what to try.
#pragma once

#include <string>
#include <vector>

#include "reaper/explain/explanation.h"

namespace foster {

// "sleep[41]".
std::string ProcessLabel(const Peer& process);

// "sleep[41], cat[42] and 7 more".
std::string ProcessLabels(const std::vector<Peer>& processes);

// A predicate whose subject is the process. `others` are those it waits for.
std::string CauseSentence(Cause cause, int signal,
                          const std::vector<Peer>& others);

absl::string_view CauseAdvice(Cause cause);

}  // namespace foster
