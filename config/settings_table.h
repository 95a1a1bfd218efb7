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
  kHelpScope = 1 << 8,
};

struct Setting {
  const char* flag = "";  // Without its dashes.
  char letter = 0;
  const char* key = "";
  const char* value_name = "";  // Empty for a switch.
  unsigned scopes = 0;
  const char* help = "";
  absl::Status (*apply)(absl::string_view value, Settings& settings);
  // Only for lists, which add up within a source and replace across them.
  void (*clear)(Settings& settings) = nullptr;

  bool IsSwitch() const { return *value_name == '\0'; }
  // "--timeout-stop", or "-n" if there is only a letter.
  std::string FlagName() const;
  // "FOSTER_TIMEOUT_STOP", or "" if no variable sets it.
  std::string VariableName() const;
};

absl::Span<const Setting> SettingsTable();

}  // namespace foster
