// Stops what a killed keeper held. Those processes are foster's own children
// by then, so an engine here can take them over.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "reaper/keeper/job_runner.h"
#include "reaper/keeper/local_runner.h"

namespace foster {

// What foster knows of a job without its keeper's help.
struct JobTrace {
  int64_t id = 0;
  std::string name;
  std::string log_prefix;
  absl::Duration timeout_stop;
  const Origin* origin = nullptr;
  bool wants_events = false;
  uint64_t start_ticks = 0;
  pid_t leader = 0;  // 0 once it has ended.
  ExitStatus leader_status;
  absl::Time kill_time = absl::InfiniteFuture();
  // The children that foster had adopted before the keeper died.
  absl::flat_hash_set<pid_t> earlier;

  void Note(const Report& report);
  // A keeper can die before it has read a command, so its deadline is kept
  // here.
  void Note(const Command& command);
};

class StraySweep {
 public:
  // `has_owner` is true for a child that is a keeper or a bystander.
  StraySweep(ReportQueue& reports, std::function<bool(pid_t)> has_owner);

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
  void OnReport(Report report);

  ReportQueue& reports_;
  std::function<bool(pid_t)> has_owner_;
  OwnChildren children_;
  std::vector<JobTrace> lost_;
  std::optional<LocalEngine> engine_;
};

}  // namespace foster
