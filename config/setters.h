// The rules of single settings, for the settings table.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "config/settings.h"
#include "config/values/scalars.h"

namespace foster {

absl::StatusOr<absl::Duration> ParseStopTimeout(absl::string_view text);
// A time above 0, or infinity.
absl::StatusOr<absl::Duration> ParseLimit(absl::string_view text);
absl::StatusOr<absl::Duration> ParseFiniteTime(absl::string_view text);
absl::StatusOr<int> ParseFileMode(absl::string_view text);
absl::StatusOr<Step> ParseSend(absl::string_view text);
absl::StatusOr<KillMode> ParseKillMode(absl::string_view text);
absl::StatusOr<JobType> ParseJobType(absl::string_view text);
absl::StatusOr<Restart> ParseRestart(absl::string_view text);
absl::StatusOr<TerminalSize> ParseTerminalSize(absl::string_view text);

// The N of `fd:N`, or nothing for a path.
std::optional<int> EventsDescriptor(absl::string_view events);

absl::Status SetText(absl::string_view text, std::string& target);
absl::Status SetFileName(absl::string_view text, std::string& target);
absl::Status SetEvents(absl::string_view text, std::string& target);
absl::Status SetReadyPath(absl::string_view text, std::string& target);
absl::Status SetAttached(absl::string_view text, ToolSettings& tool);
absl::Status SetUser(absl::string_view text, JobSettings& job);
absl::Status SetVerbosity(absl::string_view text, int level, int& target);
absl::Status SetDelay(absl::string_view text, RepeatSettings& repeat);

absl::Status AddCommand(absl::string_view text, std::vector<CommandLine>& list);
absl::Status AddReadyExec(absl::string_view text,
                          std::vector<CommandLine>& list);
absl::Status AddVariable(absl::string_view text, Words& environment);
absl::Status AddCondition(absl::string_view text, Words& conditions);
absl::Status AddSuccessStatuses(absl::string_view text, JobSettings& job);
absl::Status AddStopSignals(absl::string_view text, SignalSet& signals);
absl::Status AddRewrites(absl::string_view text, std::map<int, int>& rewrites);

template <typename Set>
absl::Status AddTo(const absl::StatusOr<Set>& more,
                   std::optional<Set>& target) {
  if (more.ok()) target = target.value_or(Set()) | *more;
  return more.status();
}

}  // namespace foster
