#include "init/explain/answer.h"

#include "absl/strings/str_join.h"
#include "init/explain/causes/explanation.h"
#include "init/explain/causes/holdup.h"
#include "init/explain/text/formats.h"

namespace foster {

Answer AnswerQuestion(const Question& question) {
  if (question.wants_stacks) {
    AskForStacks(question);
    return {};
  }
  const Explanation found = Explain(question);
  Answer answer = {.text = ExplanationText(found),
                   .processes_json = ProcessesJson(found, kMostListedProcesses),
                   .causes = absl::StrJoin(found.AllCauses().Names(), ", ")};
  if (found.findings.empty()) return answer;
  const Holdup holdup = FindHoldup(WaitGraph(found), found.signal);
  const Finding& holder = found.findings[holdup.node.value_or(0)];
  answer.gist = {.holder = holdup.holder.pid,
                 .cause = static_cast<int>(MainCause(holder, found.signal))};
  const Process& first = found.findings[0].process;
  if (!first.IsZombie()) answer.premises[0] = first.pid;
  // A script's short commands come and go, and the answer holds all the same.
  if (AgeOf(holder.process) > absl::Seconds(1))
    answer.premises[1] = holder.process.pid;
  return answer;
}

}  // namespace foster
