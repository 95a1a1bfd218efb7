// Reads request lines from the control FIFO, and makes it anew if it is
// removed.
#pragma once

#include <string>

#include "init/control/protocol/line_framer.h"
#include "reaper/identity/identity.h"
#include "reaper/os/event_loop.h"
#include "reaper/os/fd.h"

namespace foster {

class RequestFifo {
 public:
  // `owner` must outlive this.
  RequestFifo(std::string path, int mode, const Identity& owner,
              LineFramer::Sink sink);

  absl::Status Open();
  // For when the owner has become another user.
  void FollowOwner();
  void StopReading() { readable_.Stop(); }

 private:
  void Read();
  void WatchForRemoval();
  void OnFilesChanged();
  void Mend();

  std::string path_;
  int mode_;
  const Identity& owner_;
  LineFramer framer_;
  Fd fifo_;
  Fd inotify_;
  Watch readable_;
  Watch changed_;
  Timer unended_;
  Timer mend_;
  bool broken_ = false;  // The last try to mend it has failed.
};

}  // namespace foster
