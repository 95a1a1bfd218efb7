// The subcommands. Each gets its parsed flags, and returns an exit code or the
// error that makes it 125.
#pragma once

#include "absl/status/statusor.h"
#include "config/sources/environment.h"
#include "config/sources/flags.h"

namespace foster {

absl::StatusOr<int> CheckMain(const Flags& flags,
                              const Environment& environment);
absl::StatusOr<int> CtlMain(const Flags& flags, const Environment& environment);
absl::StatusOr<int> ExplainMain(const Flags& flags,
                                const Environment& environment);
absl::StatusOr<int> RepeatMain(const Flags& flags,
                               const Environment& environment);

// `subcommand` is "" for foster itself.
std::string HelpText(absl::string_view subcommand);

absl::Status CopySelfTo(std::string path);
// "foster 1.2.3". With `libraries`, a line follows for each that is linked in.
std::string VersionText(bool libraries);

// Writes a command's result. From here on signals act as in any program, so a
// reader that has gone, or Ctrl-C, ends it.
absl::Status Print(absl::string_view text);

}  // namespace foster
