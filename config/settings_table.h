// The one table behind flags, variables, file keys and --help.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "config/settings.h"

namespace foster {

// Where a setting is accepted.
enum Scope : unsigned {
  kJobScope = 1 << 0,     // The main job, a file's job, spawn and repeat.
  kInitScope = 1 << 1,    // foster itself.
  kCompatScope = 1 << 2,  // From tini and dumb-init.
  kRepeatScope = 1 << 3,
  kCtlScope = 1 << 4,
  kExplainScope = 1 << 5,
  kSpawnScope = 1 << 6,
  kCloseScope = 1 << 7,
  kSignalScope = 1 << 8,
  kHelpScope = 1 << 9,
  kFileJobScope = 1 << 10,  // Only a [Job NAME] section.
  kCopyScope = 1 << 11,
};

// How a setting's value is written.
enum class Form {
  kSwitch,     // Yes or no; as a flag it needs no value.
  kPlain,      // One value. In the file it may have quotes around it.
  kText,       // The same, but a name or a path, which may hold variables.
  kCommand,    // A command line, whose quotes make words.
  kVariables,  // One NAME=VALUE in a flag, and several words anywhere else.
};

struct Setting {
  const char* flag = "";  // Without its dashes.
  char letter = 0;
  const char* key = "";
  Form form = Form::kPlain;
  const char* value_name = "";  // For help and messages.
  unsigned scopes = 0;
  const char* help = "";
  absl::Status (*apply)(absl::string_view value, Settings& settings);
  // Only for lists, which add up within a source and replace across them.
  void (*clear)(Settings& settings) = nullptr;

  bool IsSwitch() const { return form == Form::kSwitch; }
  // What Origins knows it by: its key, or else its flag.
  absl::string_view Name() const { return *key != '\0' ? key : flag; }
  // "--timeout-stop", or "-n" if there is only a letter.
  std::string FlagName() const;
  // "FOSTER_TIMEOUT_STOP", or "" if no variable sets it.
  std::string VariableName() const;
};

absl::Span<const Setting> SettingsTable();

}  // namespace foster
