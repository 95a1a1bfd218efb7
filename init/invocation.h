// Reads the ways in which foster is called that are not its own usage: by one
// of tini's names, from a #! line, or over an entrypoint that is foster too.
#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "config/sources/flags.h"

namespace foster {

// What follows the last slash of `path`.
absl::string_view ProgramName(absl::string_view path);

bool IsNameOfTini(absl::string_view program_name);

bool IsOnSearchPath(absl::string_view program);

// Reads the arguments as tini would.
absl::StatusOr<Flags> ParseFlagsAsTini(absl::Span<const std::string> arguments);

// The kernel passes all that follows the interpreter on a #! line as one
// argument, and the script next. This splits that argument into its words.
absl::StatusOr<Words> SplitInterpreterLine(Words arguments);

}  // namespace foster
