// Turns evidence into causes: the one explainer.
#pragma once

#include <vector>

#include "config/settings.h"
#include "init/explain/evidence.h"
#include "init/explain/explanation.h"
#include "reaper/job/question.h"

namespace foster {

// The causes that need no descriptor. `signal` may be 0. `history` is null if
// the signal was not sent by foster.
CauseSet FindCauses(const Process& process, const Evidence& evidence,
                    int signal, const SignalHistory* history);

// For a process that has nothing else to do.
inline constexpr Depth kFullDepth = {.most_threads = SIZE_MAX,
                                     .most_descriptors = SIZE_MAX,
                                     .further_samples = 5,
                                     .between_samples = absl::Milliseconds(10),
                                     .reads_memory = true};

// Touches none of the processes.
Explanation Explain(const Question& question);

}  // namespace foster
