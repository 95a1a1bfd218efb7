// Sorts this process's signals: CHLD to the collector, the rest to a handler.
#pragma once

#include <functional>

#include "reaper/job/collector.h"
#include "reaper/os/signal_inbox.h"

namespace foster {

// Makes this process the one that adopts its descendants' orphans. qemu-user
// refuses this, although a command can still run there.
absl::Status BecomeSubreaper();

class Inbox {
 public:
  // `sender` is 0 for the kernel, and for a process outside the namespace.
  using Handler = std::function<void(int signal, pid_t sender)>;

  Inbox(ChildObserver& children, Handler on_signal);

  absl::Status Open() { return signals_.Open(); }

 private:
  Collector collector_;
  SignalInbox signals_;
};

}  // namespace foster
