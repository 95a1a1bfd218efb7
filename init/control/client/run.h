// `foster ctl run`: a job under a running foster, as if it were local.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "config/sources/environment.h"
#include "config/text/words.h"

namespace foster {

// `words` are the job's flags and its command. Returns the job's status.
absl::StatusOr<int> RunAttached(const std::string& control, Words words,
                                const Environment& environment,
                                absl::Duration retry);

}  // namespace foster
