#include "reaper/keeper/signal_sorter.h"

#include <sys/prctl.h>

#include <csignal>

#include "reaper/os/files.h"

namespace foster {

absl::Status BecomeSubreaper() {
  if (prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0) return absl::OkStatus();
  return SystemError("cannot become a subreaper");
}

SignalSorter::SignalSorter(ChildObserver& children, Handler on_signal)
    : collector_(children),
      signals_([this, on_signal =
                          std::move(on_signal)](const signalfd_siginfo& info) {
        if (info.ssi_signo == SIGCHLD) {
          collector_.OnChildSignal(info);
        } else {
          on_signal(static_cast<int>(info.ssi_signo),
                    info.ssi_code == SI_KERNEL
                        ? kKernelSender
                        : static_cast<pid_t>(info.ssi_pid));
        }
      }) {}

}  // namespace foster
