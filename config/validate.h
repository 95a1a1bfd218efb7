// Finds settings that are each right but do not fit together.
#pragma once

#include "absl/status/status.h"
#include "config/settings.h"

namespace foster {

absl::Status ValidateJob(const JobSettings& job);
absl::Status ValidateInit(const InitSettings& init);
// For the main job, or a job of the file.
absl::Status ValidateUnderInit(const JobSettings& job,
                               const InitSettings& init);
absl::Status ValidateRepeat(const Settings& settings);

inline constexpr absl::string_view kPauseHasNoMainJob =
    "it is for the main job, and --pause (Pause) means none; give it to each "
    "job, in its [Job NAME] or its spawn request";

// A ladder that is spelled out replaces the steps that other settings add.
struct DroppedStep {
  const char* key;
  std::string problem;
};
std::vector<DroppedStep> DroppedByLadder(const JobSettings& job);

// An error about `key`, named as the user set it: by flag, variable or line.
absl::Status SettingError(const Origins& origins, absl::string_view key,
                          absl::string_view problem);

}  // namespace foster
