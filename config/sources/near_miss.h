// Finds the setting that an unknown FOSTER_* variable was meant to be.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace foster {

// The FIFO for `ctl` alone. It is the one variable that has no flag of its own.
inline constexpr absl::string_view kConnectVariable = "FOSTER_CONNECT";

// The real variable that `name` is a near miss of, or "". Other FOSTER_* names
// are the job's own business, so only a close one counts.
std::string VariableMeantBy(absl::string_view name);

}  // namespace foster
