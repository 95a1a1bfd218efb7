// Reads request lines from the control FIFO, and makes it anew if it is
// removed.
#pragma once

#include <string>

#include "init/control/protocol/line_framer.h"
#include "init/control/server/fifo_files.h"
#include "reaper/os/event_loop.h"

namespace foster {

class RequestFifo {
 public:
  // `owner` must outlive this.
  RequestFifo(std::string path, int mode, const Identity& owner,
              LineFramer::Sink sink);

  absl::Status Open();
  // Gives the files to `owner`, which was foster's own user so far.
  void HandOver();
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
  FifoFiles files_;
  Fd inotify_;
  Watch readable_;
  Watch changed_;
  Timer unended_;
  Timer mend_;
  bool broken_ = false;  // The last try to mend it has failed.
};

}  // namespace foster
