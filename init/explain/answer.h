// What a helper does for its engine.
#pragma once

#include "reaper/report/question.h"

namespace foster {

// The Explainer that engines are handed.
Answer AnswerQuestion(const Question& question);

// Asks the stuck processes of a job for their stacks, one at a time. That ends
// those in Go and Python.
void AskForStacks(const Question& question);

}  // namespace foster
