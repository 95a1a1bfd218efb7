// Reads from /proc what the threads of one process are doing.
#pragma once

#include <string>
#include <vector>

#include "init/explain/proc/activity.h"
#include "init/explain/proc/task_files.h"
#include "reaper/proc/time_limit.h"

namespace foster {

struct Thread {
  pid_t id = 0;
  std::string name;
  char state = '?';
  bool has_worked = false;  // It has used more than a trace of processor time.
  std::string channel;      // Where the kernel has put it to sleep, or "".
  bool call_is_denied = false;
  std::optional<SystemCall> call;
  BlockedCall blocked_in;
  // For one that is runnable: since when it is seen so, and its run time then.
  absl::Time runnable_since;
  uint64_t ran_before = 0;
  bool is_starved = false;

  Activity activity() const { return blocked_in.activity; }
};

struct Sample {
  TaskStatus status;  // `blocked` is what every thread blocks.
  // The first thread comes first. There are none if they are hidden.
  std::vector<Thread> threads;
  bool has_all_threads = false;
  bool may_signal = true;
};

Sample TakeSample(const Process& process, EngineLink* engine,
                  const TimeLimit& limit);

// Looks again at the threads in a state that is often over in a moment, such as
// R and D. Returns whether any is still in one.
bool SampleAgain(Sample& sample, EngineLink* engine, const TimeLimit& limit);

// A number that changes whenever a blocked thread has run. Nothing if one is no
// longer blocked as `sample` has it.
std::optional<uint64_t> CountSleeps(const Sample& sample, EngineLink* engine);

// The child that `thread` made with vfork, if it seems to have one.
std::optional<Process> FindVforkChild(pid_t thread);

enum class Runtime { kOther, kShell, kInit, kPython, kNode, kRuby, kGo, kJvm };

Runtime FindRuntime(pid_t pid, const Sample& sample);

absl::Duration AgeOf(const Process& process);
std::string ReadTitle(const Process& process);

}  // namespace foster
