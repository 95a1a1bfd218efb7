// Copies one stream between the client of `ctl run` and its job's FIFO, in
// bounded memory: while the sink lags, the source is not read.
#pragma once

#include <array>
#include <string>

#include "reaper/os/event_loop.h"
#include "reaper/output/fd_writer.h"

namespace foster {

// Whether another process can notice that `fd` is closed.
bool IsPipeOrSocket(int fd);

class Relay {
 public:
  // Takes neither descriptor over. `on_end` is called once, when the source has
  // ended or the sink has failed, and may destroy this.
  Relay(int source, int sink, FdWriter::Sharing sharing, Callback on_end);

  // From now on, a source with nothing to read has ended.
  void Drain();

  // The errno that ended it, unless that was just a reader that left.
  int error() const { return error_; }
  // Whether it was the source that ended, and not the sink.
  bool source_ended() const { return source_ended_; }

 private:
  void Pump();
  bool Splice();
  bool Fill();
  void Empty();
  void AwaitSource();
  void AwaitRoom();
  void End(int error);

  int source_;
  bool source_can_wait_;  // A file is always ready, and epoll refuses it.
  bool between_pipes_;
  FdWriter writer_;
  Callback on_end_;
  Fd sink_copy_;  // A descriptor can have only one watch.
  Watch readable_;
  Watch room_;
  Watch reader_gone_;
  Timer again_;
  bool draining_ = false;
  bool source_ended_ = false;
  int error_ = 0;
  absl::string_view unsent_;
  std::array<char, 64 << 10> buffer_;  // The size of a pipe.
};

}  // namespace foster
