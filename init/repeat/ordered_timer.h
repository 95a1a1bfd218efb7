// A timer that the loop serves in the order in which things happened.
//
// A Timer fires after all else that is waiting. So on a busy machine, a keeper
// that wakes late would take an exit after the deadline for one before it. This
// timer is a descriptor, and epoll lists those in the order that they woke it.
#pragma once

#include "absl/status/status.h"
#include "reaper/os/event_loop.h"
#include "reaper/os/fd.h"

namespace foster {

class OrderedTimer {
 public:
  explicit OrderedTimer(Callback callback);

  absl::Status Open();
  // Fires once. The infinite future cancels.
  void Set(absl::Time when);
  void Cancel() { expired_.Stop(); }

 private:
  void Fire();

  Callback callback_;
  Fd timer_;
  Watch expired_;
};

}  // namespace foster
