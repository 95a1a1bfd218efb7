// Runs jobs for an owner, in this process or in keepers.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "reaper/job/collector.h"
#include "reaper/job/messages.h"
#include "reaper/spawn/job_spec.h"

namespace foster {

class JobRunner : public ChildObserver {
 public:
  // On success, the last report to `sink` is kEnded. On an error there is none.
  virtual absl::Status Start(const JobSpec& spec, ReportSink sink) = 0;

  // Does nothing for a job that is not running.
  virtual void Send(int64_t id, const Command& command) = 0;

  // Whether a child that foster had at its start is still there.
  virtual bool HasBystanders() const = 0;
};

}  // namespace foster
