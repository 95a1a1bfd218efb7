#include "init/repeat/pause.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <tuple>

#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

FdPair MakePipeOrNothing() {
  int ends[2] = {-1, -1};
  std::ignore = pipe2(ends, O_CLOEXEC);
  return {Fd(ends[0]), Fd(ends[1])};
}

// One descriptor for both ends, so that no end is left to hear of its closing.
Fd MakeLoopedPipe() {
  const FdPair ends = MakePipeOrNothing();
  return Open(absl::StrCat("/proc/self/fd/", ends.ours.get()), O_RDWR);
}

bool IsDescendant(pid_t pid) {
  const pid_t self = getpid();
  std::optional<Process> child = ReadProcess(pid);
  while (child && child->ppid != self) {
    const std::optional<Process> parent = ReadProcess(child->ppid);
    // If the child still has that parent, the parent's pid was not reused.
    const Process again = ReadProcess(child->pid).value_or(Process());
    if (again.ppid != child->ppid || again.start_ticks != child->start_ticks)
      return false;
    child = parent;
  }
  return child.has_value();
}

bool SetOwner(const Fd& pipe, pid_t owner, int signal) {
  return fcntl(pipe.get(), F_SETOWN, owner) == 0 &&
         fcntl(pipe.get(), F_SETSIG, signal) == 0;
}

bool EnableSignal(const Fd& pipe) {
  return fcntl(pipe.get(), F_SETFL, O_ASYNC) == 0;
}

}  // namespace

bool Pause::Begin(pid_t pid, const Identity& identity) {
  const Fd stopper = MakeLoopedPipe();
  FdPair resumer = MakePipeOrNothing();
  // These signals are sent in the name of whoever set the owner, and CAP_KILL
  // does not count for them.
  const uid_t self = geteuid();
  if (identity.account) std::ignore = seteuid(identity.account->uid);
  // Whichever end of the resumer closes first, the other sends the signal.
  const bool owned = SetOwner(stopper, pid, SIGSTOP) &&
                     SetOwner(resumer.ours, pid, SIGCONT) &&
                     SetOwner(resumer.theirs, pid, SIGCONT);
  if (identity.account) std::ignore = seteuid(self);
  // An owner that lives to get a signal had `pid` all through this check.
  if (!owned || !IsDescendant(pid) || !EnableSignal(resumer.ours) ||
      !EnableSignal(resumer.theirs) || !EnableSignal(stopper)) {
    return false;
  }
  resumer_ = std::move(resumer);
  return WriteAll(stopper.get(), "x");
}

}  // namespace foster
