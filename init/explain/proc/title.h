// Tells apart processes that have the same name. Pure.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace foster {

inline constexpr size_t kLongestTitle = 80;

// An interpreter's script, module or main class, or the title that a server
// gave itself; "" if there is none, or if `comm` says as much. Other arguments
// may be secrets, so in doubt there is no title. It is not yet safe to print.
std::string FindTitle(absl::string_view comm, absl::string_view cmdline);

}  // namespace foster
