// The socket between foster and a keeper, which carries whole frames.
#pragma once

#include <functional>
#include <string>

#include "reaper/os/event_loop.h"
#include "reaper/output/outlet.h"

namespace foster {

class Link {
 public:
  // None of these may destroy the link, and only the first must be set.
  struct Listener {
    std::function<void(absl::string_view frame)> on_frame;
    Callback on_room;  // A frame that had to wait has moved on.
    Callback on_closed;
  };

  Link(Fd socket, Listener listener);

  void Send(absl::string_view frame, Priority priority = Priority::kHigh);

  // Delivers everything that has arrived.
  void Drain();

  // Whether all that was sent is written, or never will be.
  bool settled() const { return outlet_.idle() || outlet_.error() != 0; }
  void Unbound() { outlet_.Widen(SIZE_MAX); }
  int64_t TakeDropped() { return outlet_.TakeDropped(); }

 private:
  bool ReadOnce();

  Fd socket_;
  Listener listener_;
  std::string received_;
  // epoll takes a descriptor once, so a full socket is polled for room.
  Outlet outlet_;
  Watch readable_;
};

}  // namespace foster
