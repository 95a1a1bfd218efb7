#include "config/sources/environment.h"

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/values/scalars.h"

namespace foster {
namespace {

const Setting* SettingOfEntry(absl::string_view entry) {
  if (!absl::StartsWith(entry, "FOSTER_")) return nullptr;
  const absl::string_view name = entry.substr(0, entry.find('='));
  for (const Setting& setting : SettingsTable()) {
    if (setting.VariableName() == name) return &setting;
  }
  return nullptr;
}

// The variables of tini and dumb-init, as the settings that they stand for.
absl::StatusOr<Assignments> ParseForeign(const Environment& environment) {
  Assignments found;
  const auto add = [&found](absl::string_view ours, const char* value,
                            const char* theirs) {
    found.push_back({SettingOfEntry(ours), value, theirs});
  };
  if (FindVariable(environment, "TINI_KILL_PROCESS_GROUP")) {
    add("FOSTER_KILL_MODE", "group", "TINI_KILL_PROCESS_GROUP");
  }
  if (FindVariable(environment, "DUMB_INIT_SETSID") == "0") {
    add("FOSTER_KILL_MODE", "leader", "DUMB_INIT_SETSID");
  }
  const absl::string_view verbosity =
      FindVariable(environment, "TINI_VERBOSITY").value_or("");
  if (verbosity.empty()) return found;
  const absl::StatusOr<int> level = ParseNumber(verbosity, 0, 99);
  if (!level.ok()) {
    return Error("TINI_VERBOSITY ", Quoted(verbosity), ": ",
                 level.status().message());
  }
  if (*level != 1) {
    add(*level == 0 ? "FOSTER_QUIET" : "FOSTER_VERBOSE", "yes",
        "TINI_VERBOSITY");
  }
  return found;
}

}  // namespace

std::optional<absl::string_view> FindVariable(const Environment& environment,
                                              absl::string_view name) {
  for (absl::string_view entry : environment) {
    if (absl::ConsumePrefix(&entry, name) && absl::ConsumePrefix(&entry, "=")) {
      return entry;
    }
  }
  return std::nullopt;
}

absl::StatusOr<Assignments> ParseEnvironment(const Environment& environment,
                                             unsigned scopes) {
  Assignments found;
  if ((scopes & kCompatScope) != 0) {
    RETURN_IF_ERROR(Store(ParseForeign(environment), found));
  }
  const bool nested = FindVariable(environment, "FOSTER_JOB").has_value();
  for (const absl::string_view entry : environment) {
    const Setting* setting = SettingOfEntry(entry);
    if (setting == nullptr || (setting->scopes & scopes) == 0) continue;
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(entry, absl::MaxSplits('=', 1));
    const auto& [name, value] = parts;
    // Compose and Kubernetes give an unset value as an empty one.
    if (value.empty() && name != "FOSTER_STOP_ON") continue;
    // That FIFO is the outer foster's.
    if (nested && name == "FOSTER_CONTROL" && (scopes & kInitScope) != 0) {
      continue;
    }
    RETURN_IF_ERROR(AddUnsplit({setting, value, name}, found));
  }
  // It comes last, so it beats FOSTER_CONTROL.
  const absl::string_view connect =
      FindVariable(environment, "FOSTER_CONNECT").value_or("");
  if ((scopes & kCtlScope) != 0 && !connect.empty()) {
    found.push_back({SettingOfEntry("FOSTER_CONTROL"), std::string(connect),
                     "FOSTER_CONNECT"});
  }
  return found;
}

Environment WithoutSettings(Environment environment) {
  std::erase_if(environment, [](absl::string_view entry) {
    return SettingOfEntry(entry) != nullptr;
  });
  return environment;
}

}  // namespace foster
