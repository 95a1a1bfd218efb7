// What an engine tells its job's owner. Reports are queued, and then delivered
// from the loop: no sender is ever called back before its call returns.
#pragma once

#include <functional>
#include <string>
#include <tuple>
#include <variant>

#include "reaper/output/outlet.h"
#include "reaper/report/job_end.h"

namespace foster {

// Those that are not plain data list their fields, so that they can cross from
// a keeper.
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
