// Reads from /proc what the threads of one process are doing.
#pragma once

#include <string>
#include <vector>

#include "init/explain/activity.h"
#include "init/explain/explanation.h"
#include "reaper/identity/borrowed_identity.h"
#include "reaper/proc/time_limit.h"

namespace foster {

// How deeply an explanation looks into each process.
struct Depth {
  size_t most_threads;
  size_t most_descriptors;
  int further_samples;  // Of a thread that is not asleep.
  absl::Duration between_samples;
  bool reads_memory;  // That can block.
};

struct Thread {
  pid_t id = 0;
  std::string name;
  char state = '?';
  bool has_worked = false;  // It has used more than a trace of processor time.
  std::string channel;      // Where the kernel has put it to sleep.
  bool unreadable = false;  // It sleeps, and we may not see where.
  std::optional<SystemCall> call;
  Blockage blockage;

  Activity activity() const { return blockage.activity; }
};

struct Evidence {
  ProcessStatus status;  // `blocked` is what every thread blocks.
  std::vector<Thread>
      threads;  // The first thread first; none if they are hidden.
  bool has_all_threads = false;

  bool may_signal = true;
};

// The identity with which foster can look into a process. Root without
// CAP_SYS_PTRACE cannot look into another user's, but that user can.
Identity InspectorOf(const ProcessStatus& status);

Evidence GatherEvidence(const Process& process, const Depth& depth,
                        const TimeLimit& limit);

// Looks again at the threads in a state that is often over in a moment, such as
// R and D. Returns whether any is still in one.
bool SampleAgain(Evidence& evidence, const TimeLimit& limit);

// A number that changes whenever a blocked thread has run. Nothing if one is no
// longer blocked as `evidence` has it.
std::optional<uint64_t> CountSleeps(const Evidence& evidence);

Runtime FindRuntime(pid_t pid, const Evidence& evidence);

}  // namespace foster
