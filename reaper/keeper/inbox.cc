#include "reaper/keeper/inbox.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "reaper/os/files.h"
#include "reaper/output/log.h"

namespace foster {

Inbox::Inbox(ChildObserver& children, std::function<void(int)> on_signal)
    : collector_(children),
      signals_([this, on_signal =
                          std::move(on_signal)](const signalfd_siginfo& info) {
        if (info.ssi_signo == SIGCHLD) {
          collector_.OnChildSignal(info);
        } else {
          on_signal(static_cast<int>(info.ssi_signo));
        }
      }) {}

absl::Status Inbox::Open() {
  // qemu-user refuses this; the command can still run there.
  if (getpid() != 1 && prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0) {
    Log(Level::kWarning, SystemError("cannot become a subreaper").message(),
        "; orphans will escape unless foster is PID 1");
  }
  return signals_.Open();
}

}  // namespace foster
