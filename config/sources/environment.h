// Reads settings from variables.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "config/sources/assignment.h"

namespace foster {

// NAME=VALUE entries. Each is a whole C string, so it can go to execve.
using Environment = std::vector<const char*>;

std::optional<absl::string_view> FindVariable(const Environment& environment,
                                              absl::string_view name);

// The settings of `scopes` that `environment` holds.
absl::StatusOr<Assignments> ParseEnvironment(const Environment& environment,
                                             unsigned scopes);

// `environment` without foster's settings, for children.
Environment WithoutSettings(Environment environment);

}  // namespace foster
