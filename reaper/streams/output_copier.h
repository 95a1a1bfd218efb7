// Copies what a job writes to a reader that may lag, stall or go away. While
// the reader lags nothing more is read, which holds the job back.
#pragma once

#include <optional>
#include <string>

#include "reaper/identity/identity.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/output/outlet.h"

namespace foster {

class OutputCopier {
 public:
  // `source` is non-blocking, and must outlive this. If it is a pipe, it is
  // closed once the reader has gone, so that the job gets its SIGPIPE.
  explicit OutputCopier(Fd& source) : source_(source) {}

  // With a `prefix`, only whole lines are written, each behind it. With a
  // `writer`, they are written with its credentials.
  void Start(int target, std::string prefix, const Identity* writer = nullptr);
  // Drops output once the reader has taken none for `limit`, counted from
  // `from` at the earliest. Only the first call counts.
  void DropAfterStall(absl::Duration limit, absl::Time from);
  // Gives up on the output that the reader has not taken.
  void Drop();
  // Reads what is buffered, and closes the source.
  void Close();
  // Closes, and calls `done` once all the output is written or dropped.
  void Finish(Callback done);

  bool started() const { return outlet_.has_value(); }
  size_t dropped_bytes() const { return dropped_bytes_; }

 private:
  bool Read();
  void PrefixLines();
  bool TakeTurn() const;
  void Write();
  void Pace();

  Fd& source_;
  const bool pipe_source_ = IsFifo(source_);
  std::string prefix_;
  const Identity* writer_ = nullptr;
  int terminal_ = -1;  // The target, if it is a terminal.
  std::string open_line_;
  std::string unwritten_;
  std::optional<Outlet> outlet_;
  std::optional<absl::Duration> stall_limit_;
  absl::Time waiting_since_;
  bool dropping_ = false;
  size_t dropped_bytes_ = 0;
  Callback done_;
  Watch readable_{[this] {
    if (Read()) waiting_since_ = Now();
    Pace();
  }};
  Timer next_turn_{[this] { Pace(); }};
  Timer stalled_{[this] { Drop(); }};
};

}  // namespace foster
