// What a job's owner and its engine say to each other. Both kinds of message
// are queued, and then delivered from the loop: no sender is ever called back
// before its call returns.
#pragma once

#include <functional>
#include <string>
#include <tuple>
#include <variant>

#include "config/stop_plan.h"
#include "reaper/job/job_end.h"
#include "reaper/output/outlet.h"

namespace foster {

// From the owner to the engine. All are plain data.
namespace command {

// These three overtake all others, and are never dropped.
struct Stop {
  StopOrder order;
  absl::Time asked_at;  // The ladder's time counts from here.
};
struct Kill {};
// Sets the job's share of StopWithinSec, and begins no stop before then.
struct StopWithin {
  absl::Time signal_by;
  absl::Time kill_by;
};

// Passes on a signal that foster got.
struct Forward {
  int signal = 0;
};
// The same for a request, with a record of who was there to get it.
struct Signal {
  int signal = 0;
};
// These two are for a job with a PTY. After a new size, the kernel sends WINCH.
struct HangUp {};
struct Resize {
  TerminalSize size;
};
// Continues the leader's group after the terminal stopped it.
struct Resume {};
// The answer is report::Explained. Tokens must grow, since one answer serves
// all the requests that were waiting.
struct Explain {
  int64_t token = 0;
};

}  // namespace command

using Command =
    std::variant<command::Stop, command::Kill, command::StopWithin,
                 command::Forward, command::Signal, command::HangUp,
                 command::Resize, command::Resume, command::Explain>;

// From the engine to the owner. Those that are not plain data list their
// fields, so that they can cross from a keeper.
namespace report {

struct Started {
  pid_t leader = 0;
};
struct Ready {};
struct LeaderEnded {
  ExitStatus status;
};
// The job is on its way out. It comes again whenever a field changes.
struct Ending {
  bool on_ladder = false;  // If not, what the leader left is lingering.
  absl::Time kill_time = absl::InfiniteFuture();
};
// A signal has stopped the leader of a job that shares foster's terminal.
struct Suspended {
  int signal = 0;
};
// The job has sent its keeper a signal.
struct ParentSignalled {
  int signal = 0;
  pid_t sender = 0;
};
// A line for the event log.
struct Event {
  Priority priority = Priority::kHigh;
  std::string line;
  auto Fields() { return std::tie(priority, line); }
};
struct EventsDropped {
  int64_t count = 0;
};
// The stop is taking long, and `text` says why.
struct Slow {
  std::string text;
  auto Fields() { return std::tie(text); }
};
// It answers the requests with this token and all smaller ones.
struct Explained {
  int64_t token = 0;
  std::string causes;
  std::string processes_json;
  std::string text;
  auto Fields() { return std::tie(token, causes, processes_json, text); }
};
// The last report of every job.
struct Ended {
  JobEnd end;
  std::string leak_causes;
  std::string trouble;  // What went wrong, if anything.
  auto Fields() { return std::tie(end, leak_causes, trouble); }
};

}  // namespace report

using Report =
    std::variant<report::Started, report::Ready, report::LeaderEnded,
                 report::Ending, report::Suspended, report::ParentSignalled,
                 report::Event, report::EventsDropped, report::Slow,
                 report::Explained, report::Ended>;

// It must only queue the report.
using ReportSink = std::function<void(Report)>;

}  // namespace foster
