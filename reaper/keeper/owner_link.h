// A keeper's end of its link: commands in, and reports out.
#pragma once

#include <functional>

#include "reaper/job/commands.h"
#include "reaper/keeper/link.h"
#include "reaper/report/reports.h"

namespace foster {

// A keeper sends this after each ordinary command. foster holds the next one
// back until then, so the socket is always free for a stop.
struct ReadyForCommand {};

// The frames that go the other way are all Commands.
using FromKeeper = std::variant<ReadyForCommand, Report>;

class OwnerLink {
 public:
  // If the owner goes away, `on_command` gets a stop.
  OwnerLink(Fd socket, std::function<void(const Command&)> on_command);

  void Send(Report report);

  // Runs the loop until the job's last report has gone out.
  void RunToEnd();
  bool ended() const { return ended_; }

 private:
  void OnFrame(absl::string_view frame);

  const std::function<void(const Command&)> on_command_;
  Link link_;
  absl::Time budget_end_ = absl::InfiniteFuture();
  bool ended_ = false;
};

}  // namespace foster
