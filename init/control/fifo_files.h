// The control FIFO and its reply directory, on disk.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "reaper/os/fd.h"
#include "reaper/start/identity.h"

namespace foster {

// foster removes a reply FIFO with this prefix as soon as it has opened it, so
// that a client that is killed leaves nothing behind.
inline constexpr absl::string_view kOneShotPrefix = "once.";

inline std::string ReplyDirectory(const std::string& control) {
  return control + ".d";
}

// Makes what is missing, takes the lock, and gives all to `owner`. The result
// is open for writing too, so it never reads as ended.
absl::StatusOr<Fd> ServeFifo(const std::string& path, int mode,
                             const Identity& owner);

// Opens the FIFO `name` in the reply directory, following no link. If that
// fails for lack of descriptors, the code is kResourceExhausted.
absl::StatusOr<Fd> OpenReplyFifo(const std::string& control,
                                 const std::string& name,
                                 const Identity& owner);

}  // namespace foster
