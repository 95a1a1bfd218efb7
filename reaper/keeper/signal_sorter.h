// Sorts this process's signals: CHLD to the collector, the rest to a handler.
#pragma once

#include <functional>

#include "reaper/job/collector.h"
#include "reaper/os/signal_inbox.h"

namespace foster {

// Makes this process the one that adopts its descendants' orphans. qemu-user
// refuses this, although a command can still run there.
absl::Status BecomeSubreaper();

// The senders that have no pid here.
inline constexpr pid_t kOutsideSender = 0;  // A process outside the namespace.
inline constexpr pid_t kKernelSender = -1;  // As for a terminal's Ctrl-C.

class SignalSorter {
 public:
  using Handler = std::function<void(int signal, pid_t sender)>;

  SignalSorter(ChildObserver& children, Handler on_signal);

  absl::Status Open() { return signals_.Open(); }

 private:
  Collector collector_;
  SignalInbox signals_;
};

}  // namespace foster
