// How a process takes signals, as its `status` in /proc shows it.
#pragma once

#include <sys/types.h>

#include <csignal>

#include "config/values/signals.h"

namespace foster {

struct Disposition {
  // While a process sleeps in sigwait, the kernel hides what it has blocked.
  // Whoever knows that it does sets this to all signals.
  SignalSet blocked;
  SignalSet ignored;
  SignalSet caught;
  SignalSet queued;  // Sent to the whole process, and not yet taken.
  // The real ids, which decide who may signal it.
  uid_t uid = 0;
  gid_t gid = 0;

  // One that blocks a signal may read it from a signalfd.
  bool Handles(int signal) const {
    return caught.Has(signal) || (blocked.Has(signal) && !ignored.Has(signal));
  }

  // Whether the signal does nothing at all to it.
  bool Disregards(int signal) const {
    constexpr SignalSet kHarmless =
        SignalSet().Add(SIGWINCH).Add(SIGURG).Add(SIGCHLD).Add(SIGCONT);
    return !Handles(signal) && (ignored.Has(signal) || kHarmless.Has(signal));
  }
};

}  // namespace foster
