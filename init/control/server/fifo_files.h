// The control FIFO and its reply directory, on disk.
#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "init/control/protocol/replies.h"
#include "reaper/identity/identity.h"
#include "reaper/os/fd.h"

namespace foster {

struct FifoFiles {
  Fd fifo;  // Open for writing too, so it never reads as ended.
  // The directories that go with it and have not been given away yet, by path.
  // They are held open, since a job may put others in their place.
  std::map<std::string, Fd> directories;
};

// Makes what is missing, replaces the idle FIFO of any other user, takes the
// lock, and gives all to `owner`.
absl::Status ServeFifo(const std::string& path, int mode, const Identity& owner,
                       FifoFiles& files);

// Does nothing if `owner` is foster's own user.
void GiveFifo(const std::string& path, const Identity& owner, FifoFiles& files);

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

}  // namespace foster
