// Starts and stops jobs, and keeps the table and the events in step with what
// the runner reports.
#pragma once

#include <functional>
#include <vector>

#include "init/supervisor/event_log.h"
#include "init/supervisor/job_table.h"
#include "reaper/keeper/job_runner.h"

namespace foster {

class Jobs {
 public:
  // Sees each report after the table has taken it in.
  using Listener = std::function<void(const Job&, const Report&)>;

  // All of these must outlive this.
  Jobs(const InitSettings& settings, const Origin& origin, JobRunner& runner,
       EventLog& events);

  void AddListener(Listener listener) {
    listeners_.push_back(std::move(listener));
  }

  // Starts a job that the table has reserved. A failure is reported as its end.
  void Launch(JobSpec spec);

  // Adds a job and starts it, or changes nothing.
  absl::StatusOr<Job*> Spawn(JobSpec spec);

  void Stop(Job& job, const StopOrder& order);
  void Send(const Job& job, const Command& command);

  JobTable& table() { return table_; }

 private:
  absl::Status Start(JobSpec& spec);
  void OnReport(Job& job, const Report& report);
  void OnEnded(Job& job, const Report& report);
  void EndUnstarted(Job& job, int status, std::string trouble);
  void EmitWithCommand(absl::string_view event, const Job& job,
                       Priority priority);

  const InitSettings& settings_;
  const Origin& origin_;
  JobRunner& runner_;
  EventLog& events_;
  JobTable table_;
  std::vector<Listener> listeners_;
};

}  // namespace foster
