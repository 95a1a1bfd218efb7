// Where reply FIFOs live, and what they are called.
#pragma once

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"

namespace foster {

// foster removes a reply FIFO with this prefix as soon as it has opened it, so
// that a client that is killed leaves nothing behind.
inline constexpr absl::string_view kOneShotPrefix = "once.";

// The FIFOs for the stdin, stdout and stderr of an attached job have the name
// of its reply and then these. Those of a one-shot reply go when the job ends.
inline constexpr absl::string_view kStreamSuffixes[] = {".in", ".out", ".err"};

// `ctl run` asks whether its job is running with replies that end in these.
inline constexpr char kBeganSuffix[] = ".began";
inline constexpr char kLivesSuffix[] = ".lives";

inline bool IsRunningCheck(absl::string_view reply_name) {
  return absl::StartsWith(reply_name, kOneShotPrefix) &&
         (absl::EndsWith(reply_name, kBeganSuffix) ||
          absl::EndsWith(reply_name, kLivesSuffix));
}

inline std::string ReplyDirectory(const std::string& control) {
  return control + ".d";
}

}  // namespace foster
