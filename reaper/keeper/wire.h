// Messages as bytes. Both ends are the same binary, so plain data crosses as it
// is. Pure.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "reaper/job/messages.h"

namespace foster {

// Neither is ever empty.
std::string Encode(const Command& command);
std::string Encode(Report report);

Command DecodeCommand(absl::string_view bytes);
Report DecodeReport(absl::string_view bytes);

}  // namespace foster
