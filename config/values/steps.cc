#include "config/values/steps.h"

#include <csignal>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/text/suggest.h"
#include "config/values/signals.h"
#include "config/values/time_span.h"

namespace foster {
namespace {

constexpr size_t kMostSteps = 32;

constexpr struct {
  Step::Kind kind;
  const char* name;
} kActions[] = {{Step::Kind::kWait, "wait"},
                {Step::Kind::kExec, "exec"},
                {Step::Kind::kInput, "input"},
                {Step::Kind::kHangup, "hangup"},
                {Step::Kind::kDump, "dump"}};

absl::StatusOr<Step> ParseStepName(absl::string_view name) {
  std::vector<std::string> known = {"TERM", "KILL", "QUIT", "INT", "HUP"};
  for (const auto& action : kActions) {
    if (absl::EqualsIgnoreCase(name, action.name)) {
      return Step{.kind = action.kind};
    }
    known.emplace_back(action.name);
  }
  const absl::StatusOr<int> signal = ParseSignal(name);
  if (signal.ok()) return SignalStep(*signal);
  return Error(
      Quoted(name),
      " is not a step (a signal, wait, exec, input, hangup or dump, with "
      "commas between them)",
      DidYouMean(name, known));
}

absl::StatusOr<Step> ParseStep(absl::string_view text) {
  const size_t colon = text.find(':');
  absl::StatusOr<Step> step =
      ParseStepName(absl::StripAsciiWhitespace(text.substr(0, colon)));
  if (!step.ok() || colon == absl::string_view::npos) return step;
  if (step->IsKill()) return Error("KILL is last and takes no time");
  const absl::Status time =
      Store(ParseTimeSpan(text.substr(colon + 1)), step->time);
  if (!time.ok()) return Error("in ", Quoted(text), ": ", time.message());
  return step;
}

}  // namespace

bool Step::IsKill() const { return signal == SIGKILL; }

Step SignalStep(int signal, std::optional<absl::Duration> time) {
  return {.kind = Step::Kind::kSignal, .signal = signal, .time = time};
}

absl::StatusOr<Steps> ParseSteps(absl::string_view text) {
  Steps steps;
  bool hung_up = false;
  for (const absl::string_view part : absl::StrSplit(text, ',')) {
    if (!steps.empty() && steps.back().IsKill()) {
      return Error("no step can follow KILL; put it last, or leave it out");
    }
    if (steps.size() == kMostSteps) {
      return Error("a ladder has at most ", kMostSteps, " steps");
    }
    RETURN_IF_ERROR(Store(ParseStep(part), steps.emplace_back()));
    if (hung_up && steps.back().kind == Step::Kind::kInput) {
      return Error("hangup closes the terminal; put input before it");
    }
    hung_up |= steps.back().kind == Step::Kind::kHangup;
  }
  return steps;
}

std::string StepName(const Step& step) {
  for (const auto& action : kActions) {
    if (action.kind == step.kind) return action.name;
  }
  return SignalName(step.signal);
}

std::string FormatSteps(const Steps& steps) {
  return absl::StrJoin(steps, ",", [](std::string* out, const Step& step) {
    absl::StrAppend(out, StepName(step));
    if (step.time) absl::StrAppend(out, ":", FormatTimeSpan(*step.time));
  });
}

}  // namespace foster
