// The subcommands. Each gets its parsed flags, and returns an exit code or the
// error that makes it 125.
#pragma once

#include "absl/status/statusor.h"
#include "config/sources/environment.h"
#include "config/sources/flags.h"

namespace foster {

absl::StatusOr<int> CheckMain(Flags flags, const Environment& environment);
absl::StatusOr<int> CtlMain(Flags flags, const Environment& environment);
absl::StatusOr<int> ExplainMain(Flags flags, const Environment& environment);
absl::StatusOr<int> RepeatMain(Flags flags, const Environment& environment);

// Writes a command's result. From here on signals act as in any program, so a
// reader that has gone, or Ctrl-C, ends it.
absl::Status Print(absl::string_view text);

}  // namespace foster
