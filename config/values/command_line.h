// Reads a command or a list of variables, and refuses what was written for a
// shell or for supervisord. No error shows an argument or a value, unless it is
// asked to.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "config/text/words.h"

namespace foster {

struct CommandLine {
  Words words;            // As written, without their quotes.
  Words patterns;         // Word::pattern of each, if they have variables.
  bool may_fail = false;  // It has systemd's leading `-`.
};

// Given the `key` of a line of the file, the error has the line to write.
absl::StatusOr<CommandLine> ParseCommandLine(absl::string_view line,
                                             absl::string_view key = "");

// The command line that has a shell run `script` as it is.
std::string ThroughShell(absl::string_view script);

// The NAME=VALUE words of Environment.
absl::StatusOr<std::vector<Word>> ParseVariables(absl::string_view line);

}  // namespace foster
