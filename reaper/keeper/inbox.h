// Sorts this process's signals: CHLD to the collector, the rest to a handler.
#pragma once

#include <functional>
#include <utility>

#include "absl/status/status.h"
#include "reaper/job/collector.h"
#include "reaper/os/signal_inbox.h"

namespace foster {

class Inbox {
 public:
  Inbox(ChildObserver& children, std::function<void(int signal)> on_signal);

  // Makes this process the one that adopts its descendants' orphans, too.
  absl::Status Open();

 private:
  Collector collector_;
  SignalInbox signals_;
};

}  // namespace foster
