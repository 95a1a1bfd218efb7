// `foster ctl`: talks to a running foster.
#include "config/exit_codes.h"
#include "config/load.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "init/control/client/exchange.h"
#include "init/control/client/reply_text.h"
#include "init/tools/commands.h"

namespace foster {

absl::StatusOr<int> CtlMain(const Flags& flags,
                            const Environment& environment) {
  Settings settings;
  RETURN_IF_ERROR(ApplyEnvironmentAndFlags(environment, kCtlScope,
                                           flags.assignments, settings));
  if (flags.rest.empty()) return Error("no request; see foster ctl --help");
  if (settings.init.control.empty()) {
    return Error(
        "no FIFO to talk to; give --control PATH before the request, or set "
        "FOSTER_CONTROL");
  }
  std::string line;
  RETURN_IF_ERROR(Store(
      Exchange(settings.init.control, flags.rest, settings.tool.retry), line));
  const std::optional<JsonValue> reply = ParseJson(line);
  if (!reply) return Error("the reply is not JSON: ", Quoted(line));
  if (settings.tool.json) RETURN_IF_ERROR(Print(line));
  if ((*reply)["ok"].text != "true") {
    if (settings.tool.json) return kExitFosterError;
    return Error(
        "refused (", (*reply)["error"].text, "): ", (*reply)["message"].text,
        flags.rest.back() == "--json" ? "; --json goes before the request"
                                      : "");
  }
  // A newer foster may accept what this one cannot parse.
  const Request request =
      ParseRequest(flags.rest).value_or(Request{.verb = Verb::kStop});
  if (!settings.tool.json) RETURN_IF_ERROR(Print(ReplyText(request, *reply)));
  return ReplyExitCode(request, *reply);
}

}  // namespace foster
