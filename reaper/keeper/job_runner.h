// Runs jobs for an owner, in this process or in keepers.
#pragma once

#include "absl/status/status.h"
#include "reaper/job/collector.h"
#include "reaper/job/commands.h"
#include "reaper/job_spec.h"

namespace foster {

// Its reports go to the ReportQueue that it was made with.
class JobRunner : public ChildObserver {
 public:
  // On success, the job's last report is Ended. On an error there is none.
  virtual absl::Status Start(const JobSpec& spec) = 0;

  // Queues `command`. Does nothing for a job that is not running.
  virtual void Send(int64_t id, const Command& command) = 0;

  // Whether a child that foster had at its start is still there.
  virtual bool HasBystanders() const = 0;
};

}  // namespace foster
