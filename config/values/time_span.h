// Time spans in the grammar of systemd.time(7).
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace foster {

// Reads `90`, `1min 30s`, `250ms` or `infinity`.
absl::StatusOr<absl::Duration> ParseTimeSpan(absl::string_view text);

// A spelling that ParseTimeSpan reads back, to the microsecond.
std::string FormatTimeSpan(absl::Duration span);

// A measured time, rounded to two significant digits.
std::string RoughTimeSpan(absl::Duration span);

}  // namespace foster
