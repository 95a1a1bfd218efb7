// What foster says about the children that it reaps.
#pragma once

#include <string>

#include "reaper/job/collector.h"
#include "reaper/output/log.h"
#include "reaper/proc/oom_watch.h"

namespace foster {

class ReapLog {
 public:
  // `log_all` is tini's -w.
  explicit ReapLog(bool log_all) : log_all_(log_all) {}

  void BeginWatchingMemory() { oom_.Begin(); }

  bool WantsDetails(ExitStatus status) const;

  // Logs an orphan that crashed. `prefix` names its job.
  void OnOrphan(absl::string_view prefix, const ChildEnd& child,
                bool foster_sent_kill);

  // ", likely for lack of memory" if the cgroup shows that, else "".
  absl::string_view MemoryRemark(ExitStatus status, bool foster_sent_kill);

 private:
  bool log_all_;
  LimitedLog limited_;
  OomWatch oom_;
};

// The `reap` event. `job` is empty for a child that belongs to none.
std::string ReapEvent(absl::string_view job, const ChildEnd& child,
                      bool orphan);

}  // namespace foster
