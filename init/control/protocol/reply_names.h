// Where reply FIFOs live, and what they are called.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace foster {

// foster removes a reply FIFO with this prefix as soon as it has opened it, so
// that a client that is killed leaves nothing behind.
inline constexpr absl::string_view kOneShotPrefix = "once.";

inline std::string ReplyDirectory(const std::string& control) {
  return control + ".d";
}

}  // namespace foster
