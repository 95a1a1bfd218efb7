#include "init/control/client/reply_text.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "config/exit_codes.h"
#include "config/text/columns.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/values/scalars.h"

namespace foster {
namespace {

std::string StateText(const JsonValue& job) {
  std::string state = job["state"].text;
  const bool waits = state == "starting" && job["pid"].text == "0";
  if (state == "running" && job["pid"].text == "0")
    return "succeeded (kept until the stop)";
  if (job["outcome"].text.empty()) return waits ? "waiting" : state;
  const absl::string_view run = state == "ended" ? "" : "last run: ";
  if (waits) state = "restarting";
  if (state == "ended" && job["closed"].text == "true") state = "closed";
  const std::string& signal = job["signal"].text;
  const bool died = job["outcome"].text == "exited" && !signal.empty();
  return absl::StrCat(state, " (", run,
                      died ? "died of " + signal : job["outcome"].text,
                      ", status ", job["status"].text, ")");
}

std::string ListText(const JsonValue& jobs) {
  const auto or_dash = [](const JsonValue& number) {
    return number.text == "0" ? "-" : number.text;
  };
  // By name, so that a job keeps its row when it gets a new id.
  std::multimap<std::string, const JsonValue*> by_name;
  for (const JsonValue& job : jobs.items)
    by_name.emplace(job["job"].text, &job);
  std::vector<Words> rows = {
      {"JOB", "ID", "PID", "STATE", "RESTARTS", "COMMAND"}};
  for (const auto& [name, entry] : by_name) {
    const JsonValue& job = *entry;
    Words argv;
    for (const JsonValue& word : job["argv"].items) argv.push_back(word.text);
    rows.push_back({name, or_dash(job["id"]),
                    job["state"].text == "ended" ? "-" : or_dash(job["pid"]),
                    StateText(job), job["restarts"].text, QuoteWords(argv)});
  }
  return Columns(rows, "");
}

std::string EndText(const JsonValue& end) {
  std::string text = absl::StrCat(end["job"].text, ": ", end["outcome"].text,
                                  ", status ", end["status"].text);
  if (!end["step"].text.empty()) {
    absl::StrAppend(&text, ", at step ", end["step"].text, " after ",
                    end["stop_ms"].text, "ms");
  }
  if (end["leaked"].text != "0")
    absl::StrAppend(&text, ", leaked ", end["leaked"].text);
  if (end["empty"].text != "true") text += ", and may have left processes";
  text += "\n";
  if (!end["message"].text.empty())
    absl::StrAppend(&text, end["message"].text, "\n");
  return text;
}

// This is all that Docker keeps of a health check.
std::string ReadyText(const JsonValue& reply) {
  std::string text = reply["ready"].text == "true" ? "ready" : "not ready";
  const char* separator = ": ";
  for (const JsonValue& name : reply["down"].items)
    absl::StrAppend(&text, std::exchange(separator, ", "), name.text);
  return text + "\n";
}

bool IsEnd(const JsonValue& reply) { return !reply["outcome"].text.empty(); }

}  // namespace

absl::StatusOr<JsonValue> ReadReply(const std::string& line) {
  std::optional<JsonValue> reply = ParseJson(line);
  if (!reply) return Error("the reply is not JSON: ", Quoted(line));
  return *std::move(reply);
}

absl::Status RefusalIn(const JsonValue& reply) {
  if (reply["ok"].text == "true") return absl::OkStatus();
  return Error("refused (", reply["error"].text, "): ", reply["message"].text);
}

std::string ReplyText(const Request& request, const JsonValue& reply) {
  if (IsEnd(reply)) return EndText(reply);
  switch (request.verb) {
    case Verb::kSpawn:
    case Verb::kRestart:
      return absl::StrCat(reply["job"].text, ": ready, id ", reply["id"].text,
                          ", pid ", reply["pid"].text, "\n");
    case Verb::kClose:
      return absl::StrCat(request.name, ": closing\n");
    case Verb::kList:
      return ListText(reply["jobs"]);
    case Verb::kReady:
      return ReadyText(reply);
    case Verb::kExplain:
      return reply["text"].text;
    default:
      return "";
  }
}

int ReplyExitCode(const Request& request, const JsonValue& reply) {
  if (request.verb == Verb::kReady)
    return reply["ready"].text == "true" ? 0 : 1;
  if (!IsEnd(reply)) return 0;
  if (request.verb == Verb::kClose) {
    return reply["step"].text == "KILL" ? ExitCodeForSignal(SIGKILL) : 0;
  }
  return ParseNumber(reply["status"].text, 0, 255).value_or(kExitFosterError);
}

}  // namespace foster
