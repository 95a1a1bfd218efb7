// Finds children and descendants.
#pragma once

#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "reaper/os/children.h"
#include "reaper/os/fd.h"
#include "reaper/proc/proc_text.h"
#include "reaper/proc/time_limit.h"

namespace foster {

struct Snapshot {
  std::vector<Process> processes;
  bool complete = false;
};

// The most processes of a job at which foster looks closely, one by one.
inline constexpr size_t kSmallJob = 64;

// `roots` and all that descends from them, parents before their children. The
// first kSmallJob are read whatever the limit says, because a process that is
// left out may be signalled twice.
Snapshot TakeSnapshot(const std::vector<pid_t>& roots, const TimeLimit& limit);

// Oldest first, for each thread. It may miss some if `limit` runs out.
std::vector<pid_t> ListChildrenOf(const Process& parent,
                                  const TimeLimit& limit);

// Whether `pid` is known to be outside this process's tree. That is unknown for
// one that has gone.
bool IsKnownOutsider(pid_t pid);

// This process's children, without its helpers.
class OwnChildren {
 public:
  // Nothing without /proc. It can miss a child while others exit, so whoever
  // needs them all looks again.
  std::optional<std::vector<pid_t>> List();

  // Needs no /proc: asks the kernel about each pid near our own. That is safe,
  // but complete only where pid_max is 32768.
  static std::vector<pid_t> Probe();

  std::vector<pid_t> ListOrProbe();

  // Whether the last list was in the order of birth or adoption.
  bool listed_in_order() const { return static_cast<bool>(file_); }

 private:
  Fd file_;  // Kept open: it is read for each forwarded signal.
};

}  // namespace foster
