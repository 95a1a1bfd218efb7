// Starts and stops jobs, and keeps the table and the events in step with what
// the runner reports.
#pragma once

#include <vector>

#include "init/supervisor/event_log.h"
#include "init/supervisor/job_table.h"
#include "reaper/keeper/job_runner.h"

namespace foster {

class Jobs {
 public:
  // All of these must outlive this. `reports` must deliver to OnReport.
  Jobs(const InitSettings& settings, const Origin& origin, JobRunner& runner,
       ReportQueue& reports, EventLog& events);

  // It gets every report, after the table has taken that in.
  using Observer = std::function<void(const Job&, const Report&)>;
  void AddObserver(Observer observer) {
    observers_.push_back(std::move(observer));
  }

  // Starts a job that the table has reserved. A failure is reported as its end.
  void Launch(JobSpec& spec);
  // Adds a job and starts it, or changes nothing.
  absl::StatusOr<Job*> Spawn(JobSpec spec);

  void Stop(Job& job, const StopOrder& order);
  void Send(const Job& job, const Command& command);

  void OnReport(int64_t id, const Report& report);

  JobTable& table() { return table_; }

 private:
  absl::Status Start(JobSpec& spec);
  void EndUnstarted(const Job& job, std::string trouble);
  void EmitWithCommand(absl::string_view event, const Job& job,
                       Priority priority);
  void OnEnded(Job& job, const report::Ended& ended);

  const InitSettings& settings_;
  const Origin& origin_;
  JobRunner& runner_;
  ReportQueue& reports_;
  EventLog& events_;
  JobTable table_;
  std::vector<Observer> observers_;
};

}  // namespace foster
