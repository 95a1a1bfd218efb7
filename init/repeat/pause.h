// Keeps one descendant of this process stopped, for as long as the object
// lives.
//
// A descendant's pid can pass to a stranger at any moment, and this process can
// be killed at any moment, so kill(2) would do for neither STOP nor CONT. The
// kernel sends both instead, as the I/O signals of pipes that the descendant
// "owns" (F_SETOWN). An owner is a process and not a number, as with a pidfd.
// And CONT is sent when its pipe closes, however that comes about.
#pragma once

#include <sys/types.h>

#include "reaper/identity/identity.h"
#include "reaper/os/fd.h"

namespace foster {

class Pause {
 public:
  // False, with nobody signalled, unless `pid` is a descendant. `identity` is
  // the one that descendants were started with.
  bool Begin(pid_t pid, const Identity& identity);

  bool active() const { return static_cast<bool>(resumer_.ours); }

 private:
  FdPair resumer_;
};

}  // namespace foster
