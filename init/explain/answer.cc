#include "init/explain/answer.h"

#include "absl/strings/str_join.h"
#include "init/explain/causes/explainer.h"
#include "init/explain/text/explanation_json.h"
#include "init/explain/text/explanation_text.h"

namespace foster {

Answer AnswerQuestion(const Question& question) {
  const Explanation found = Explain(question);
  return {.text = ExplanationText(found),
          .processes_json = ProcessesJson(found, kMostListedProcesses),
          .causes = absl::StrJoin(found.AllCauses().Names(), ", ")};
}

}  // namespace foster
