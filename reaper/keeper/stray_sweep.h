// Stops what a killed keeper held. Those processes are foster's own children
// by then, so the engine can take them over.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "reaper/job/engine.h"

namespace foster {

// What foster knows of a job without its keeper's help.
struct JobTrace {
  int64_t id = 0;
  std::string name;
  JobRole role = JobRole::kMain;
  std::optional<absl::Duration> timeout_stop;
  bool wants_events = false;
  ReportSink sink;
  uint64_t start_ticks = 0;
  pid_t leader = 0;  // 0 once it has ended.
  ExitStatus leader_status;
  absl::Time kill_time = absl::InfiniteFuture();
};

class StraySweep {
 public:
  // `has_owner` is true for a child that is a keeper or a bystander.
  explicit StraySweep(std::function<bool(pid_t)> has_owner);

  // Reports the job's end once no stray is left. Jobs that are lost together
  // share one sweep, since their strays cannot be told apart.
  void Add(JobTrace job);

  bool active() const { return !lost_.empty(); }

  // Passes a command on, if `id` is one of the lost jobs.
  void Send(int64_t id, const Command& command);

  // Only while active.
  void OnChildEnded(const ChildEnd& child);
  void OnDrained();

 private:
  std::vector<pid_t> ListStrays();
  void OnReport(const Report& report);

  std::function<bool(pid_t)> has_owner_;
  OwnChildren children_;
  std::vector<JobTrace> lost_;
  std::optional<Engine> engine_;
};

}  // namespace foster
