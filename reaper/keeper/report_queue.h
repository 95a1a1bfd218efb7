// Carries the reports of all jobs to their owner, in order and from the loop.
#pragma once

#include <list>
#include <utility>

#include "reaper/os/event_loop.h"
#include "reaper/report/reports.h"

namespace foster {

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

}  // namespace foster
