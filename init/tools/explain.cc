// `foster explain`: says what any process tree is waiting for.
#include <climits>

#include "config/text/json_writer.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/values/scalars.h"
#include "init/explain/causes/explanation.h"
#include "init/explain/text/formats.h"
#include "init/tools/commands.h"
#include "reaper/os/signal_inbox.h"
#include "reaper/proc/proc_fs.h"

namespace foster {

absl::StatusOr<int> ExplainMain(const Flags& flags,
                                const Environment& /*environment*/) {
  SetSignalMask({});  // There is nothing to clean up.
  Settings settings;
  RETURN_IF_ERROR(Apply(flags.assignments, settings));
  if (flags.rest.size() != 1) {
    return Error("write: foster explain [--json] [--signal SIG] PID");
  }
  const absl::StatusOr<int> pid = ParseNumber(flags.rest[0], 1, INT_MAX);
  if (!pid.ok()) return Error(Quoted(flags.rest[0]), " is not a pid");
  if (!ProcIsOurs()) {
    return Error(
        "explain needs a /proc that shows this PID namespace; mount one");
  }
  const Explanation explanation =
      Explain({.roots = {*pid}, .signal = settings.tool.signal});
  if (explanation.findings.empty()) {
    return Error("there is no process ", *pid, " that this user can see");
  }
  RETURN_IF_ERROR(
      Print(settings.tool.json
                ? JsonObject()
                      .Raw("processes", ProcessesJson(explanation, SIZE_MAX))
                      .Line()
                : ExplanationText(explanation)));
  return 0;
}

}  // namespace foster
