#include "config/sources/environment.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/text/suggest.h"
#include "config/values/scalars.h"

namespace foster {
namespace {

const Setting* SettingOfEntry(absl::string_view entry) {
  if (!absl::StartsWith(entry, "FOSTER_")) return nullptr;
  const absl::string_view name = NameOfVariable(entry);
  for (const Setting& setting : SettingsTable()) {
    if (setting.VariableName() == name) return &setting;
  }
  return nullptr;
}

// The variables of tini and dumb-init, as the settings that they stand for.
Assignments ParseForeign(const Environment& environment) {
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
  if (int level = 1;
      absl::SimpleAtoi(FindVariable(environment, "TINI_VERBOSITY").value_or(""),
                       &level) &&
      level != 1) {
    add(level < 1 ? "FOSTER_QUIET" : "FOSTER_VERBOSE", "yes", "TINI_VERBOSITY");
  }
  return found;
}

// Names that people expect to exist, though they are far from the real one.
constexpr std::pair<absl::string_view, const char*> kExpectedNames[] = {
    {"FOSTER_USER",
     "USR UID GID PUID PGID USERID USERNAME GROUP GROUPID RUNAS "
     "RUNASUSER"},
    {"FOSTER_CAPABILITIES", "CAP CAPS CAPABILITY CAPADD CAPDROP DROPCAPS"},
    {"FOSTER_NO_NEW_PRIVILEGES", "NONEWPRIVS NNP"},
    {"FOSTER_CONFIG", "CONFIGFILE CONFIGDIR CONFIGPATH"},
    {"FOSTER_KILL_MODE", "SINGLECHILD"},
    {"FOSTER_KILL_SIGNAL", "STOPSIGNAL"},
    {"FOSTER_TIMEOUT_STOP", "STOPTIMEOUT"},
    {"EnvironmentFile in the config file", "ENVFILE ENVIRONMENTFILE"},
    {kConnectVariable, "CONNECT"},
};

// The variable that `entry` misspells, or "".
std::string VariableMeantBy(absl::string_view entry) {
  constexpr absl::string_view kPrefix = "FOSTER_";
  const absl::string_view name = NameOfVariable(entry);
  // A service called foster-X gives each pod FOSTER_X_PORT and the like.
  if (!absl::StartsWithIgnoreCase(name, kPrefix) || name == kConnectVariable ||
      ValueOfVariable(entry).empty() || SettingOfEntry(entry) != nullptr ||
      absl::EndsWith(name, "_PORT")) {
    return "";
  }
  const auto letters = [](absl::string_view text) {
    return absl::StrReplaceAll(text, {{"_", ""}, {"-", ""}});
  };
  Words spellings;
  Words variables;
  for (const Setting& setting : SettingsTable()) {
    if (setting.VariableName().empty()) continue;
    spellings.insert(spellings.end(), {letters(setting.flag), setting.key});
    variables.resize(spellings.size(), setting.VariableName());
  }
  for (const auto& [variable, others] : kExpectedNames) {
    for (const auto other : SplitList(others)) spellings.emplace_back(other);
    variables.resize(spellings.size(), std::string(variable));
  }
  const std::string typed = letters(name.substr(kPrefix.size()));
  const std::string* const nearest =
      Nearest(typed, spellings, std::min<size_t>(typed.size() / 4, 2));
  return nearest == nullptr ? "" : variables[nearest - spellings.data()];
}

std::string NoSuchVariable(absl::string_view meant) {
  return absl::StrCat("foster has no such variable; did you mean ", meant, "?");
}

// Why `entry` will not do what it seems meant to, or "".
std::string ProblemOfEntry(absl::string_view entry, unsigned scopes) {
  if (absl::StartsWith(entry, "TINI_VERBOSITY=")) {
    const absl::string_view value = ValueOfVariable(entry);
    int level = 0;
    const bool fine = (scopes & kCompatScope) == 0 || value.empty() ||
                      absl::SimpleAtoi(value, &level);
    return fine ? "" : "it takes a number: 0 is quiet, and 2 is verbose";
  }
  if (const Setting* setting = SettingOfEntry(entry)) {
    // An init gives these two to its jobs.
    const bool fine =
        (setting->scopes & scopes) != 0 || ValueOfVariable(entry).empty() ||
        setting->Name() == "Control" || setting->Name() == "StopWithinSec";
    return fine ? "" : "it is for foster as an init; unset it here";
  }
  const std::string meant = VariableMeantBy(entry);
  return meant.empty() ? "" : NoSuchVariable(meant);
}

}  // namespace

absl::string_view NameOfVariable(absl::string_view entry) {
  return entry.substr(0, entry.find('='));
}

absl::string_view ValueOfVariable(absl::string_view entry) {
  const size_t equals = entry.find('=');
  return equals == absl::string_view::npos ? "" : entry.substr(equals + 1);
}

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
  if ((scopes & kCompatScope) != 0) found = ParseForeign(environment);
  const bool nested = FindVariable(environment, "FOSTER_JOB").has_value();
  for (const absl::string_view entry : environment) {
    const Setting* setting = SettingOfEntry(entry);
    if (setting == nullptr || (setting->scopes & scopes) == 0) continue;
    const std::string name(NameOfVariable(entry));
    const std::string value(ValueOfVariable(entry));
    // Compose and Kubernetes give an unset value as an empty one.
    if (value.empty() && name != "FOSTER_STOP_ON") continue;
    // In a job of another foster, it names the FIFO which that one serves.
    if (nested && name == "FOSTER_CONTROL" && (scopes & kInitScope) != 0) {
      continue;
    }
    RETURN_IF_ERROR(AddUnsplit({setting, value, name}, found));
  }
  // It comes last, so it beats FOSTER_CONTROL.
  const absl::string_view connect =
      FindVariable(environment, kConnectVariable).value_or("");
  if ((scopes & kCtlScope) != 0 && !connect.empty()) {
    found.push_back({SettingOfEntry("FOSTER_CONTROL"), std::string(connect),
                     std::string(kConnectVariable)});
  }
  return found;
}

absl::Status RefuseMisspeltVariables(const Environment& environment) {
  for (const absl::string_view entry : environment) {
    const std::string meant = VariableMeantBy(entry);
    if (meant == "FOSTER_USER" || meant == "FOSTER_CAPABILITIES" ||
        meant == "FOSTER_NO_NEW_PRIVILEGES" || meant == "FOSTER_CONFIG") {
      return Error(Printable(NameOfVariable(entry)), ": ",
                   NoSuchVariable(meant));
    }
  }
  return absl::OkStatus();
}

Words VariableWarnings(const Environment& environment, unsigned scopes) {
  Words warnings;
  for (const absl::string_view entry : environment) {
    const std::string problem = ProblemOfEntry(entry, scopes);
    if (problem.empty()) continue;
    warnings.push_back(absl::StrCat(Printable(NameOfVariable(entry)),
                                    " has no effect: ", problem));
  }
  return warnings;
}

Environment WithoutSettings(Environment environment) {
  std::erase_if(environment, [](absl::string_view entry) {
    return SettingOfEntry(entry) != nullptr;
  });
  return environment;
}

}  // namespace foster
