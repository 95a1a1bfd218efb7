// Turns evidence into causes: the one explainer.
#pragma once

#include "init/explain/causes/explanation.h"
#include "init/explain/proc/sample.h"
#include "reaper/report/question.h"

namespace foster {

// The causes that need no descriptor. `signal` may be 0. `history` is null if
// the signal was not sent by foster.
CauseSet FindCauses(const Process& process, const Sample& sample, int signal,
                    const Recipients* history);

// Touches none of the processes. It can block, so an engine must not call it.
Explanation Explain(const Question& question);

}  // namespace foster
