// Collects the status of every child, once.
#pragma once

#include <sys/types.h>

#include <string>

#include "absl/time/time.h"
#include "reaper/job/job_end.h"
#include "reaper/os/pacer.h"

namespace foster {

struct ChildEnd {
  pid_t pid = 0;
  ExitStatus status;
  std::string comm;  // Only if the observer wanted it.
  absl::Duration cpu;
  int64_t max_rss_kb = 0;
};

class ChildObserver {
 public:
  virtual ~ChildObserver() = default;

  // The name must be read before the reap, and costs more than the reap.
  virtual bool WantsName(ExitStatus status) const = 0;
  // From here on, the pid may be a stranger's.
  virtual void OnChildEnded(const ChildEnd& child) = 0;
  virtual void OnChildStopped(pid_t pid, int signal) = 0;
  // Every status that was waiting has been collected.
  virtual void OnDrained(bool any_left) = 0;
};

bool HasChildren();

class Collector {
 public:
  explicit Collector(ChildObserver& observer);

  // For a SIGCHLD. It names one child, but may stand for any number.
  void OnChildSignal(pid_t pid);

 private:
  enum class Found { kOne, kNothingYet, kNoChildren };

  // Any child if `pid` is 0.
  Found CollectOne(pid_t pid);
  void Reap(pid_t pid, ExitStatus status);
  absl::Duration Drain();

  ChildObserver& observer_;
  Pacer drain_;
};

}  // namespace foster
