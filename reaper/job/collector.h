// Collects the status of every child, once.
#pragma once

#include <sys/signalfd.h>
#include <sys/types.h>

#include <string>

#include "absl/time/time.h"
#include "reaper/os/children.h"
#include "reaper/os/pacer.h"
#include "reaper/report/job_end.h"

namespace foster {

enum class Children { kNone, kSome };

class ChildObserver {
 public:
  virtual ~ChildObserver() = default;

  // The name must be read before the reap, and costs more than the reap does.
  virtual bool WantsDetails(ExitStatus status) const = 0;
  // From here on, the pid may be a stranger's.
  virtual void OnChildEnded(const ChildEnd& child) = 0;
  virtual void OnChildStopped(pid_t pid, int signal) = 0;
  // Every status that was waiting has been collected.
  virtual void OnDrained(Children left) = 0;
};

// Collects what has ended already, for at most `limit`, without waiting for a
// SIGCHLD. It starts with the child `first`, unless that is 0.
void CollectNow(ChildObserver& observer, pid_t first, absl::Duration limit);

class Collector {
 public:
  explicit Collector(ChildObserver& observer);

  // For a SIGCHLD. It names one child, but may stand for any number.
  void OnChildSignal(const signalfd_siginfo& info);

 private:
  absl::Duration Drain();

  ChildObserver& observer_;
  Pacer drain_;
  absl::Duration last_walk_;
};

}  // namespace foster
