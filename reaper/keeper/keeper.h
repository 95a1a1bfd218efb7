// A keeper: a fork of foster that runs the engine for one job. As a subreaper
// it adopts that job's orphans and nobody else's.
#pragma once

#include <functional>
#include <initializer_list>

#include "reaper/job/commands.h"
#include "reaper/job_spec.h"
#include "reaper/keeper/link.h"
#include "reaper/os/fd.h"
#include "reaper/report/reports.h"

namespace foster {

inline constexpr char kKeeperName[] = "foster-keeper";

// Turns a fresh fork into a keeper. Of foster's own descriptors, only `kept`
// stay open.
void BecomeKeeper(const JobSpec& spec, std::initializer_list<int> kept);

// What the init's keepers run, from the fork on.
[[noreturn]] void RunKeeper(const JobSpec& spec, Fd socket);

// A keeper sends this after each ordinary command. foster holds the next one
// back until then, so the socket is always free for a stop.
struct ReadyForCommand {};

// The frames that go the other way are all Commands.
using FromKeeper = std::variant<ReadyForCommand, Report>;

// A keeper's end of its link: commands in, and reports out.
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
