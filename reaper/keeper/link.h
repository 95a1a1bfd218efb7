// The socket between foster and a keeper. Both are the same binary, so plain
// data crosses as it is.
#pragma once

#include <functional>
#include <string>

#include "reaper/job/messages.h"
#include "reaper/os/event_loop.h"
#include "reaper/output/outlet.h"

namespace foster {

class Link {
 public:
  // Neither callback may destroy the link.
  Link(Fd socket, std::function<void(absl::string_view frame)> on_frame,
       Callback on_closed);

  void Send(const Command& command);
  void Send(const Report& report);
  static Command DecodeCommand(absl::string_view frame);
  static Report DecodeReport(absl::string_view frame);

  // Delivers everything that has arrived.
  void Drain();

  // Whether all that was sent is written, or never will be.
  bool settled() const { return outlet_.idle() || outlet_.error() != 0; }
  void Unbound() { outlet_.Unbound(); }
  int64_t TakeDropped() { return outlet_.TakeDropped(); }

 private:
  bool ReadOnce();

  Fd socket_;
  std::function<void(absl::string_view)> on_frame_;
  Callback on_closed_;
  std::string received_;
  // epoll takes a descriptor once, so a full socket is polled for room.
  Outlet outlet_;
  Watch readable_;
};

}  // namespace foster
