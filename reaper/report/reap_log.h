// What foster says about the children that it reaps.
#pragma once

#include <string>

#include "reaper/job_spec.h"
#include "reaper/output/log.h"
#include "reaper/proc/oom_watch.h"
#include "reaper/report/job_end.h"

namespace foster {

enum class Parentage { kOwnChild, kOrphan };

class ReapLog {
 public:
  explicit ReapLog(LoggedReaps logged)
      : log_all_(logged == LoggedReaps::kAll) {}

  void BeginWatchingMemory() { oom_.Begin(); }

  bool WantsDetails(ExitStatus status) const;

  // Logs an orphan that crashed. `prefix` names its job.
  void OnOrphan(absl::string_view prefix, const ChildEnd& child, Killer killer);

  // The end of a sentence that blames a lack of memory, if the cgroup shows
  // that; else "".
  absl::string_view MemoryRemark(ExitStatus status, Killer killer);

 private:
  bool Logs(ExitStatus status) const;

  bool log_all_;
  LimitedLog limited_;
  OomWatch oom_;
};

// The `reap` event. `job` is empty for a child that belongs to none.
std::string ReapEvent(absl::string_view job, const ChildEnd& child,
                      Parentage parentage);

}  // namespace foster
