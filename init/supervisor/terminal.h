// Shares foster's controlling terminal with the main job, as a shell would.
#pragma once

#include <sys/types.h>

#include "reaper/os/event_loop.h"
#include "reaper/os/fd.h"

namespace foster {

class Terminal {
 public:
  Terminal();

  // The descriptor whose foreground the main job should take at its start, or
  // -1.
  int OfferAtStart();

  void OnJobStarted(pid_t pgid) { job_ = pgid; }
  void OnSuspendSignal() { suspend_requested_ = true; }

  // Returns whether to continue the job. Under a shell it returns after `fg`
  // or `bg`, since foster stops with its job.
  bool OnJobSuspended(int signal);

  // What the leader left may still use the terminal. Once that is gone too,
  // Ctrl-C must reach foster.
  void OnLeaderEnded();

  // Takes the foreground back, for whoever started foster.
  void Reclaim();

 private:
  bool Find();
  bool HoldsForeground() const;
  bool Give();

  int fd_ = -1;
  Fd opened_;
  pid_t job_ = 0;
  bool given_ = false;
  bool suspend_requested_ = false;
  Timer abandoned_check_;
};

}  // namespace foster
