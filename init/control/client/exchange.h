// Sends one request to a running foster, and gets its reply.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "config/text/words.h"

namespace foster {

// Returns the reply's line. It waits up to `retry` for a foster that is not up
// yet, and never for one that has died.
absl::StatusOr<std::string> Exchange(const std::string& control,
                                     const Words& request,
                                     absl::Duration retry);

}  // namespace foster
