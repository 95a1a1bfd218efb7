// Runs jobs for an owner, in this process or in keepers.
#pragma once

#include <list>
#include <utility>

#include "absl/status/status.h"
#include "reaper/job/collector.h"
#include "reaper/job/commands.h"
#include "reaper/job_spec.h"
#include "reaper/os/event_loop.h"
#include "reaper/report/reports.h"

namespace foster {

// Carries the reports of all jobs to their owner, in order and from the loop.
class ReportQueue {
 public:
  using Listener = std::function<void(int64_t job, const Report&)>;

  explicit ReportQueue(Listener listener)
      : listener_(std::move(listener)), deliver_([this] { Deliver(); }) {}

  void Post(int64_t job, Report report) {
    waiting_.emplace_back(job, std::move(report));
    deliver_.Post();
  }

 private:
  void Deliver() {
    for (; !waiting_.empty(); waiting_.pop_front()) {
      listener_(waiting_.front().first, waiting_.front().second);
    }
  }

  Listener listener_;
  std::list<std::pair<int64_t, Report>> waiting_;
  Task deliver_;
};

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
