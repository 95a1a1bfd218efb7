#include "config/setters.h"

#include <charconv>
#include <climits>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/values/foreign_words.h"
#include "config/values/time_span.h"

namespace foster {
namespace {

absl::StatusOr<int> ParseListedSignal(absl::string_view item) {
  absl::StatusOr<int> signal = ParseSignal(item);
  if (signal.ok()) return signal;
  return Error(Quoted(item), " is ", signal.status().message());
}

// A signal that foster can receive and act on.
absl::StatusOr<int> ParseIncomingSignal(absl::string_view item) {
  absl::StatusOr<int> signal = ParseListedSignal(item);
  if (signal.ok() &&
      (*signal == SIGKILL || *signal == SIGSTOP || *signal == SIGCHLD)) {
    return Error("foster never forwards ", SignalName(*signal),
                 "; leave it out");
  }
  return signal;
}

absl::Status BadChoice(absl::string_view text, const Words& choices,
                       absl::string_view advice_for_systemd) {
  if (advice_for_systemd.empty()) return NotOneOf(text, choices);
  return Error("foster lacks this value of systemd's; ", advice_for_systemd);
}

}  // namespace

absl::StatusOr<absl::Duration> ParseStopTimeout(absl::string_view text) {
  absl::StatusOr<absl::Duration> time = ParseTimeSpan(text);
  if (time.ok() && *time == absl::ZeroDuration()) {
    return Error(
        "0 means 'never kill' to systemd and 'kill now' to Docker; "
        "write infinity for the one, or StopLadder=KILL "
        "(--stop-ladder KILL) for the other");
  }
  return time;
}

absl::StatusOr<absl::Duration> ParseLimit(absl::string_view text) {
  absl::StatusOr<absl::Duration> time = ParseTimeSpan(text);
  if (time.ok() && *time == absl::ZeroDuration()) {
    return Error("give a time above 0, or infinity for no limit");
  }
  return time;
}

absl::StatusOr<absl::Duration> ParseFiniteTime(absl::string_view text) {
  absl::StatusOr<absl::Duration> time = ParseTimeSpan(text);
  if (time.ok() && *time == absl::InfiniteDuration()) {
    return Error("this wait must end; give a time such as 5s");
  }
  return time;
}

absl::StatusOr<int> ParseFileMode(absl::string_view text) {
  int mode = -1;
  if (std::from_chars(text.begin(), text.end(), mode, 8).ptr != text.end() ||
      mode < 0 || mode > 0777 || (mode & 0600) != 0600) {
    return Error(
        "not an octal mode that lets the owner read and write, such "
        "as 0600, 0660 or 0666");
  }
  return mode;
}

absl::StatusOr<Step> ParseSend(absl::string_view text) {
  if (absl::EqualsIgnoreCase(text, "hangup")) {
    return Step{.kind = Step::Kind::kHangup};
  }
  const absl::StatusOr<int> signal = ParseSignal(text);
  if (signal.ok()) return SignalStep(*signal);
  return Error("not hangup, and ", signal.status().message());
}

absl::StatusOr<KillMode> ParseKillMode(absl::string_view text) {
  if (absl::EqualsIgnoreCase(text, "auto")) return KillMode::kAuto;
  if (absl::EqualsIgnoreCase(text, "group")) return KillMode::kGroup;
  if (absl::EqualsIgnoreCase(text, "leader")) return KillMode::kLeader;
  return BadChoice(text, {"auto", "group", "leader"},
                   AdviceFor(Foreign::kSystemdKillMode, text));
}

absl::StatusOr<JobType> ParseJobType(absl::string_view text) {
  if (absl::EqualsIgnoreCase(text, "simple")) return JobType::kSimple;
  if (absl::EqualsIgnoreCase(text, "oneshot")) return JobType::kOneshot;
  return BadChoice(text, {"simple", "oneshot"},
                   AdviceFor(Foreign::kSystemdType, text));
}

absl::StatusOr<Restart> ParseRestart(absl::string_view text) {
  if (absl::EqualsIgnoreCase(text, "no")) return Restart::kNo;
  if (absl::EqualsIgnoreCase(text, "on-failure")) return Restart::kOnFailure;
  if (absl::EqualsIgnoreCase(text, "always")) return Restart::kAlways;
  return NotOneOf(text, {"no", "on-failure", "always"});
}

absl::StatusOr<TerminalSize> ParseTerminalSize(absl::string_view text) {
  if (const size_t cross = text.find_first_of("xX");
      cross != absl::string_view::npos) {
    const auto columns = ParseNumber(text.substr(0, cross), 1, UINT16_MAX);
    const auto rows = ParseNumber(text.substr(cross + 1), 1, UINT16_MAX);
    if (columns.ok() && rows.ok()) {
      return TerminalSize{.columns = static_cast<uint16_t>(*columns),
                          .rows = static_cast<uint16_t>(*rows)};
    }
  }
  return Error("write COLSxROWS, as in 120x40, each from 1 to 65535");
}

std::optional<int> EventsDescriptor(absl::string_view events) {
  if (!absl::ConsumePrefix(&events, "fd:")) return std::nullopt;
  return ParseNumber(events, 1, INT_MAX).value_or(-1);
}

absl::Status SetText(absl::string_view text, std::string& target) {
  if (text.empty()) return Error("it cannot be empty");
  target = std::string(text);
  return absl::OkStatus();
}

absl::Status SetFileName(absl::string_view text, std::string& target) {
  if (absl::StrContains(text, '/') || text == "." || text == "..") {
    return Error("give the name of a file in the run's directory, with no /");
  }
  return SetText(text, target);
}

absl::Status SetEvents(absl::string_view text, std::string& target) {
  if (EventsDescriptor(text) == -1) {
    return Error(
        "write a path, or fd:N with the number of an open descriptor "
        "above 0");
  }
  return SetText(text, target);
}

absl::Status SetReadyPath(absl::string_view text, std::string& target) {
  const bool ends_in_port =
      ParseNumber(text.substr(text.rfind(':') + 1), 1, UINT16_MAX).ok();
  if (absl::StrContains(text, "://") ||
      (ends_in_port && !absl::StrContains(text, '/'))) {
    return Error(
        "it is a file or a unix socket, never a network address; for a port, "
        "use --ready-exec (ReadyExec) with a client");
  }
  return SetText(text, target);
}

absl::Status SetAttached(absl::string_view text, ToolSettings& tool) {
  ASSIGN_OR_RETURN(tool.attached, ParseBoolean(text));
  tool.wait |= tool.attached;
  return absl::OkStatus();
}

absl::Status SetUser(absl::string_view text, JobSettings& job) {
  size_t colon = text.find(':');
  while (colon != absl::string_view::npos && text.substr(colon, 2) == ":-")
    colon = text.find(':', colon + 1);  // That one begins a variable's default.
  if (!SetText(text.substr(0, colon), job.user).ok() ||
      (colon != absl::string_view::npos &&
       !SetText(text.substr(colon + 1), job.group).ok())) {
    return Error("write USER or USER:GROUP, as names or numbers");
  }
  return absl::OkStatus();
}

absl::Status SetVerbosity(absl::string_view text, int level, int& target) {
  const absl::StatusOr<bool> on = ParseBoolean(text);
  if (on.ok() && (*on || target == level)) target = *on ? level : 0;
  return on.status();
}

absl::Status SetDelay(absl::string_view text, RepeatSettings& repeat) {
  const size_t dots = text.find("..");
  const absl::string_view least = text.substr(0, dots);
  const absl::string_view most =
      dots == absl::string_view::npos ? text : text.substr(dots + 2);
  RETURN_IF_ERROR(Store(ParseFiniteTime(least), repeat.delay_least));
  RETURN_IF_ERROR(Store(ParseFiniteTime(most), repeat.delay_most));
  if (repeat.delay_least > repeat.delay_most) {
    return Error(
        "the shorter time comes first, and each needs its unit, as "
        "in 5ms..20ms");
  }
  return absl::OkStatus();
}

absl::Status AddCommand(absl::string_view text,
                        std::vector<CommandLine>& list) {
  RETURN_IF_ERROR(Store(ParseCommandLine(text), list.emplace_back()));
  return list.back().words.empty() ? Error("it has no command")
                                   : absl::OkStatus();
}

absl::Status AddReadyExec(absl::string_view text,
                          std::vector<CommandLine>& list) {
  RETURN_IF_ERROR(AddCommand(text, list));
  if (!list.back().may_fail) return absl::OkStatus();
  return Error("a check that may fail checks nothing; drop the leading -");
}

absl::Status AddVariable(absl::string_view text, Words& environment) {
  const size_t equals = text.find('=');
  if (equals == absl::string_view::npos || equals == 0)
    return Error("a word is not NAME=VALUE; quote a value that has spaces");
  environment.emplace_back(text);
  return absl::OkStatus();
}

absl::Status AddCondition(absl::string_view text, Words& conditions) {
  if (!IsVariableName(absl::StripPrefix(text.substr(0, text.find('=')), "!"))) {
    return Error(
        "write NAME, NAME=VALUE, or either after a !, with no $ and one "
        "condition to a line");
  }
  if (absl::StrContains(text, "==") && text.find('=') == text.find("=="))
    return Error("write NAME=VALUE, with one =");
  // Kept as they are, these would switch the job off in silence.
  if (text.back() == '"' || text.back() == '\'') {
    return Error("put the quotes around all of NAME=VALUE, or drop them");
  }
  conditions.emplace_back(text);
  return absl::OkStatus();
}

absl::Status AddSuccessStatuses(absl::string_view text, JobSettings& job) {
  for (const absl::string_view item : SplitList(text)) {
    if (const auto code = ParseNumber(item, 0, 255); code.ok()) {
      job.success_codes.set(*code);
    } else if (const auto signal = ParseSignal(item); signal.ok()) {
      job.success_signals.Add(*signal);
    } else {
      return Error(Quoted(item), " is not an exit code from 0 to 255, and ",
                   signal.status().message());
    }
  }
  return absl::OkStatus();
}

absl::Status AddStopSignals(absl::string_view text, SignalSet& signals) {
  for (const absl::string_view item : SplitList(text)) {
    ASSIGN_OR_RETURN(const int signal, ParseIncomingSignal(item));
    signals.Add(signal);
  }
  return absl::OkStatus();
}

absl::Status AddRewrites(absl::string_view text, std::map<int, int>& rewrites) {
  for (const absl::string_view item : SplitList(text)) {
    const size_t colon = item.find(':');
    if (colon == absl::string_view::npos)
      return Error("write FROM:TO, as in TERM:QUIT");
    int from = 0;
    int to = 0;
    RETURN_IF_ERROR(Store(ParseIncomingSignal(item.substr(0, colon)), from));
    if (const absl::string_view target = item.substr(colon + 1);
        target != "0") {
      RETURN_IF_ERROR(Store(ParseListedSignal(target), to));
    }
    rewrites[from] = to;
  }
  return absl::OkStatus();
}

}  // namespace foster
