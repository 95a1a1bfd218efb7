#include <unistd.h>

#include "init/tools/commands.h"
#include "reaper/os/files.h"
#include "reaper/os/signal_inbox.h"

namespace foster {

absl::Status Print(absl::string_view text) {
  // TERM stays blocked: `ctl stop` is about to get one from the foster it
  // stopped.
  SetSignalMask(SignalSet().Add(SIGTERM));
  if (WriteAll(STDOUT_FILENO, text)) return absl::OkStatus();
  return SystemError("cannot write to stdout");
}

}  // namespace foster
