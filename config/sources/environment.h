// Reads settings from variables.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "config/sources/assignment.h"

namespace foster {

// The FIFO for `ctl` alone. It is the one variable that has no flag of its own.
inline constexpr absl::string_view kConnectVariable = "FOSTER_CONNECT";

// NAME=VALUE entries. Each is a whole C string, so it can go to execve.
using Environment = std::vector<const char*>;

// The two sides of an entry.
absl::string_view NameOfVariable(absl::string_view entry);
absl::string_view ValueOfVariable(absl::string_view entry);

std::optional<absl::string_view> FindVariable(const Environment& environment,
                                              absl::string_view name);

// The settings of `scopes` that `environment` holds.
absl::StatusOr<Assignments> ParseEnvironment(const Environment& environment,
                                             unsigned scopes);

// Refuses a misspelt variable without which a job would have more privileges.
absl::Status RefuseMisspeltVariables(const Environment& environment);

// A line for each variable that looks like a setting, but that a command which
// takes `scopes` will not heed.
Words VariableWarnings(const Environment& environment, unsigned scopes);

// `environment` without foster's settings, for children.
Environment WithoutSettings(Environment environment);

}  // namespace foster
