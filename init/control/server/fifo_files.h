// The control FIFO and its reply directory, on disk.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "init/control/protocol/reply_names.h"
#include "reaper/identity/identity.h"
#include "reaper/os/fd.h"

namespace foster {

// Makes what is missing, takes the lock, and gives all to `owner`. The result
// is open for writing too, so it never reads as ended.
absl::StatusOr<Fd> ServeFifo(const std::string& path, int mode,
                             const Identity& owner);

// Opens the FIFO `name` in the reply directory, following no link. If that
// fails for lack of descriptors, the code is kResourceExhausted.
absl::StatusOr<Fd> OpenReplyFifo(const std::string& control,
                                 const std::string& name,
                                 const Identity& owner);

// If `name` is a one-shot reply, removes its FIFO and those of its streams.
void RemoveOneShotFifos(const std::string& control, const std::string& name,
                        const Identity& owner);

// Removes the one-shot FIFOs that were left when an earlier foster was killed
// along with its clients.
void RemoveStaleFifos(const std::string& control, const Identity& owner);

// Gives the FIFO of ServeFifo, and its reply directory, to a new `owner`.
void PassFifoOn(const Fd& fifo, const std::string& path, const Identity& owner);

// For a FIFO that an earlier run may have passed on to a user who is not the
// `owner` yet. Unless it is being served, removes it and takes its directory
// back.
void ReclaimFifo(const std::string& path, const Identity& owner);

}  // namespace foster
