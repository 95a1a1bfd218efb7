// The variables in User and Group.
#pragma once

#include <optional>

#include "absl/status/status.h"
#include "config/settings.h"
#include "config/sources/environment.h"

namespace foster {

// A variable of the job's own Environment, or else of foster's.
std::optional<absl::string_view> FindJobVariable(const Environment& environment,
                                                 const JobSettings& job,
                                                 absl::string_view name);

// Fills them in. One with no value is an error, or the job would run as root.
absl::Status ExpandUser(const Environment& environment, JobSettings& job);

}  // namespace foster
