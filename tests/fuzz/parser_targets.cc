// The parsers of settings, requests, /proc and JSON.
#include <cstdlib>
#include <tuple>

#include "config/load.h"
#include "config/sources/flags.h"
#include "config/stop_plan.h"
#include "config/text/json_reader.h"
#include "config/text/json_writer.h"
#include "config/text/printable.h"
#include "config/values/time_span.h"
#include "init/control/protocol/line_framer.h"
#include "init/control/protocol/request.h"
#include "reaper/identity/accounts.h"
#include "reaper/proc/proc_text.h"
#include "tests/fuzz/targets.h"

namespace foster {
namespace {

// An error goes to a terminal, so it must be one line of harmless text.
void CheckError(const absl::Status& status) {
  Require(!status.message().empty() &&
          Printable(status.message()) == status.message());
}

void CheckPlans(const JobSettings& job) {
  for (const Steps& ladder : {PlanStop(job, {.by_signal = true}),
                              PlanLeakStop(job), PlanStopAfterSignal(job)}) {
    Require(!ladder.empty() && ladder.back().IsKill());
    for (size_t i = 0; i + 1 < ladder.size(); ++i)
      Require(ladder[i].time && !ladder[i].IsKill());
  }
}

void FuzzFile(absl::string_view input) {
  const auto config =
      LoadConfig({}, {"true"}, {"FOSTER_CONFIG=f"},
                 [input](const std::string&) -> absl::StatusOr<std::string> {
                   return std::string(input);
                 });
  if (!config.ok()) return CheckError(config.status());
  CheckPlans(config->main);
  for (const JobSettings& job : config->file_jobs) CheckPlans(job);
}

void FuzzWords(absl::string_view input) {
  const absl::StatusOr<Words> words = SplitWords(input);
  if (!words.ok()) return CheckError(words.status());
  const std::string quoted = QuoteWords(*words);
  Require(Printable(quoted) == quoted && SplitWords(quoted) == words);
}

void FuzzTime(absl::string_view input) {
  const absl::StatusOr<absl::Duration> span = ParseTimeSpan(input);
  if (!span.ok()) return CheckError(span.status());
  // The grammar's own limit is a little lower for seconds than for a sum.
  if (*span < absl::Hours(24 * 365) * 500'000)
    Require(ParseTimeSpan(FormatTimeSpan(*span)) == span);
}

void FuzzLadder(absl::string_view input) {
  const absl::StatusOr<Steps> steps = ParseSteps(input);
  if (!steps.ok()) return CheckError(steps.status());
  CheckPlans({.stop_ladder = *steps});
}

void CheckRequest(absl::string_view line, const absl::Status& /*flaw*/) {
  Require(line.size() <= kLongestRequest);
  const absl::StatusOr<std::string> reply = TakeReplyName(line);
  if (!reply.ok()) return CheckError(reply.status());
  Require(reply->find('/') == std::string::npos);
  const absl::StatusOr<Request> request =
      ParseRequest(SplitWords(line).value_or(Words()));
  request.ok() ? CheckPlans(request->job) : CheckError(request.status());
}

void FuzzRequest(absl::string_view input) {
  LineFramer framer(CheckRequest);
  framer.Feed(input);
  framer.Expire();
}

void FuzzProc(absl::string_view input) {
  if (const auto process = ParseStat(input))
    Require(process->comm.size() < input.size());
  ParseStatus(input);
  for (const pid_t pid : ParsePids(input)) Require(pid > 0);
  const AccountFiles files = {std::string(input), std::string(input)};
  if (const auto account = FindAccount(files, "root", std::nullopt);
      account.ok()) {
    Require(account->uid != UINT32_MAX && !account->groups.empty());
  }
}

void FuzzJson(absl::string_view input) {
  ParseJson(input);
  const std::string written = JsonObject().String("key", input).Line();
  const std::optional<JsonValue> read = ParseJson(written);
  Require(IsUtf8(written) && read &&
          (!IsUtf8(input) || (*read)["key"].text == input));
}

const AddFuzzTargets kParserTargets = {
    {"file", FuzzFile},     {"words", FuzzWords},     {"time", FuzzTime},
    {"ladder", FuzzLadder}, {"request", FuzzRequest}, {"proc", FuzzProc},
    {"json", FuzzJson},
};

}  // namespace

}  // namespace foster
