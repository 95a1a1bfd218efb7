// `foster ctl`: talks to a running foster.
#include "config/exit_codes.h"
#include "config/load.h"
#include "config/text/status.h"
#include "config/warnings.h"
#include "init/control/client/conversation.h"
#include "init/control/client/reply_text.h"
#include "init/control/client/request_words.h"
#include "init/control/client/run.h"
#include "init/tools/commands.h"
#include "reaper/output/log.h"

namespace foster {
namespace {

void LogWarnings(const Words& warnings) {
  for (const std::string& warning : warnings) LogText(Level::kWarning, warning);
}

absl::StatusOr<int> AskAndPrint(const Settings& settings, const Words& words) {
  // A newer foster may accept what this one cannot parse.
  const Request request =
      ParseRequest(words).value_or(Request{.verb = Verb::kStop});
  // The warnings come first, since one may tell why no reply comes.
  if (request.verb == Verb::kSpawn || request.verb == Verb::kClose)
    LogWarnings(JobWarnings(request.job));
  ASSIGN_OR_RETURN(
      const std::string line,
      Conversation(settings.init.control).Ask(words, settings.tool.retry));
  ASSIGN_OR_RETURN(const JsonValue reply, ReadReply(line));
  if (settings.tool.json) RETURN_IF_ERROR(Print(line));
  if (absl::Status refusal = RefusalIn(reply); !refusal.ok()) {
    if (settings.tool.json) return kExitFosterError;
    return refusal;
  }
  if (!settings.tool.json) RETURN_IF_ERROR(Print(ReplyText(request, reply)));
  return ReplyExitCode(request, reply);
}

}  // namespace

absl::StatusOr<int> CtlMain(const Flags& flags,
                            const Environment& environment) {
  Words request = flags.rest;
  ASSIGN_OR_RETURN(const Flags late,
                   ParseFlags(TakeOwnOptions(request), kCtlScope | kHelpScope));
  Assignments options = flags.assignments;
  for (const Assignment& option : late.assignments) {
    if (option.setting->scopes == kHelpScope) {
      RETURN_IF_ERROR(Print(HelpText("ctl")));
      return 0;
    }
    options.push_back(option);
  }
  Settings settings;
  RETURN_IF_ERROR(
      ApplyEnvironmentAndFlags(environment, kCtlScope, options, settings));
  if (request.empty()) return Error("no request; see foster ctl --help");
  if (settings.init.control.empty()) {
    return Error(
        "no FIFO to talk to; give --control PATH, or set FOSTER_CONNECT or "
        "FOSTER_CONTROL");
  }
  LogWarnings(FillInVariables(request, environment));
  if (request[0] != "run") return AskAndPrint(settings, request);
  if (settings.tool.json) {
    return Error(
        "the stdout of run is the job's; for --json, use spawn --attached");
  }
  request.erase(request.begin());
  return RunAttached(settings.init.control, std::move(request), environment,
                     settings.tool.retry);
}

}  // namespace foster
