// The Explainer that engines are handed.
#pragma once

#include "reaper/report/question.h"

namespace foster {

Answer AnswerQuestion(const Question& question);

}  // namespace foster
