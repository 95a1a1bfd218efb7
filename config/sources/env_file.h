// Reads the text of an EnvironmentFile.
#pragma once

#include "absl/status/statusor.h"
#include "config/text/words.h"

namespace foster {

// The NAME=VALUE entries of a .env file, in order. An error starts with
// `file_name:LINE`, and shows nothing of the text.
absl::StatusOr<Words> ParseEnvFile(absl::string_view file_name,
                                   absl::string_view text);

}  // namespace foster
