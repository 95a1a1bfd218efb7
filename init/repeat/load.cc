#include "init/repeat/load.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "reaper/os/files.h"
#include "reaper/os/signal_inbox.h"
#include "reaper/proc/process_tree.h"

namespace foster {
namespace {

[[noreturn]] void Spin(pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
  prctl(PR_SET_NAME, "foster-load", 0, 0, 0);
  // The scheduler may share the processors out by session (autogroups), and
  // would then count all that are in one session as one competitor.
  setsid();
  SetSignalMask({});
  // Also covers a parent that died before the prctl.
  while (getppid() == parent) {
  }
  _exit(0);
}

}  // namespace

absl::Status PinToProcessors(int count) {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) != 0) return SystemError("--cpus");
  if (count > CPU_COUNT(&set)) {
    return Error("--cpus ", count, ": only ", CPU_COUNT(&set),
                 " processors are available");
  }
  for (int cpu = CPU_SETSIZE - 1; CPU_COUNT(&set) > count; --cpu)
    CPU_CLR(cpu, &set);
  return sched_setaffinity(0, sizeof set, &set) == 0 ? absl::OkStatus()
                                                     : SystemError("--cpus");
}

Load::~Load() {
  Signal(SIGKILL);
  for (const pid_t pid : pids_) waitpid(pid, nullptr, 0);
}

void Load::Signal(int signal) const {
  for (const pid_t pid : pids_) {
    // The pid of one that was killed and reaped may be a stranger's.
    if (IsOwnChild(pid)) kill(pid, signal);
  }
}

absl::Status Load::Start(int count) {
  const pid_t parent = getpid();
  while (std::ssize(pids_) < count) {
    const pid_t pid = fork();
    if (pid < 0) return SystemError("--load: cannot fork");
    if (pid == 0) Spin(parent);
    pids_.push_back(pid);
  }
  return absl::OkStatus();
}

}  // namespace foster
