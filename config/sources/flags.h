// Reads flags. They end at `--` or at the first other word.
#pragma once

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "config/sources/assignment.h"

namespace foster {

struct Flags {
  Assignments assignments;
  Words rest;
};

// Accepts the settings of `scopes`, a union of Scope.
absl::StatusOr<Flags> ParseFlags(absl::Span<const std::string> words,
                                 unsigned scopes);

// Parses and applies the flags, and returns the words that follow them.
absl::StatusOr<Words> ApplyFlags(absl::Span<const std::string> words,
                                 unsigned scopes, Settings& settings);

}  // namespace foster
