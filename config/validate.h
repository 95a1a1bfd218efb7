// Finds settings that are each right but do not fit together.
#pragma once

#include "absl/status/status.h"
#include "config/settings.h"

namespace foster {

absl::Status ValidateJob(const JobSettings& job);
absl::Status ValidateInit(const InitSettings& init);
absl::Status ValidateRepeat(const Settings& settings);

// An error about `key`, named as the user set it: by flag, variable or line.
absl::Status SettingError(const Origins& origins, absl::string_view key,
                          absl::string_view problem);

}  // namespace foster
