// Where reply FIFOs live, and what they are called.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace foster {

// foster removes a reply FIFO with this prefix as soon as it has opened it, so
// that a client that is killed leaves nothing behind.
inline constexpr absl::string_view kOneShotPrefix = "once.";

// The FIFOs for the stdin, stdout and stderr of an attached job have the name
// of its reply and then these. Those of a one-shot reply go when the job ends.
inline constexpr absl::string_view kStreamSuffixes[] = {".in", ".out", ".err"};

inline std::string ReplyDirectory(const std::string& control) {
  return control + ".d";
}

}  // namespace foster
