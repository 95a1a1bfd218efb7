// A bounded queue in front of a reader that may lag, stall or go away.
#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <string>

#include "reaper/os/event_loop.h"
#include "reaper/output/fd_writer.h"

namespace foster {

// What a full queue drops first comes first.
enum class Priority { kLow, kNormal, kHigh };

inline constexpr absl::Duration kLeastFlush = absl::Milliseconds(50);

class Outlet {
 public:
  // Does not take `fd` over. `on_change` is called, from the loop, after a
  // stalled write has moved on or failed.
  Outlet(int fd, FdWriter::Sharing sharing, size_t capacity,
         Callback on_change = nullptr);

  // Sends `message` whole, now or later, or drops it whole.
  void Write(std::string message, Priority priority = Priority::kHigh);

  // Runs the loop until all is written, the reader has rested for `patience`,
  // or `deadline` has passed. Even then, a quick reader gets kLeastFlush.
  void Flush(absl::Duration patience, absl::Time deadline);

  // Raises the capacity to at least this.
  void Widen(size_t capacity) { capacity_ = std::max(capacity_, capacity); }

  // Forgets what is queued, and returns its size in bytes.
  size_t Discard();

  // The number of messages that were dropped since the last call.
  int64_t TakeDropped() { return std::exchange(dropped_, 0); }

  size_t queued_bytes() const { return total_bytes_; }
  bool idle() const { return total_bytes_ == 0; }
  // The errno of the last write if it failed. The next Write tries again.
  int error() const { return error_; }
  // When the queue last moved, or began.
  absl::Time last_progress() const { return last_progress_; }

 private:
  struct Message {
    std::string bytes;
    Priority priority;
  };

  bool MakeRoom(size_t size, Priority priority);
  void Pump();
  std::list<Message>::iterator Remove(std::list<Message>::iterator message);

  FdWriter writer_;
  size_t capacity_;
  std::list<Message> queue_;
  size_t sent_of_first_ = 0;
  size_t total_bytes_ = 0;
  std::array<size_t, 3> count_by_priority_{};
  int64_t dropped_ = 0;
  int error_ = 0;
  absl::Time last_progress_;
  Watch room_;
};

}  // namespace foster
