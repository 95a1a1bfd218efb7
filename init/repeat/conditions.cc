#include "init/repeat/conditions.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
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

absl::Status EnterUserAndNetworkNamespaces() {
  const uid_t uid = geteuid();
  const gid_t gid = getegid();
  if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
    return SystemError("cannot make a network namespace");
  RETURN_IF_ERROR(WriteFile("/proc/self/setgroups", "deny"));
  RETURN_IF_ERROR(
      WriteFile("/proc/self/uid_map", absl::StrCat(uid, " ", uid, " 1")));
  return WriteFile("/proc/self/gid_map", absl::StrCat(gid, " ", gid, " 1"));
}

absl::Status RaiseLoopback() {
  ifreq loopback{};
  absl::string_view("lo").copy(loopback.ifr_name, IFNAMSIZ);
  loopback.ifr_flags = IFF_UP;
  const Fd any(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (any && ioctl(any.get(), SIOCSIFFLAGS, &loopback) == 0)
    return absl::OkStatus();
  return SystemError("cannot bring the loopback up");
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

absl::Status EnterOwnNetwork() {
  absl::Status status;
  if (unshare(CLONE_NEWNET) != 0) status = EnterUserAndNetworkNamespaces();
  if (status.ok()) status = RaiseLoopback();
  if (status.ok()) return status;
  return {status.code(),
          absl::StrCat("--private-network: ", status.message(),
                       "; run with CAP_SYS_ADMIN and CAP_NET_ADMIN (docker run "
                       "--cap-add), allow user namespaces (on Ubuntu, sysctl "
                       "kernel.apparmor_restrict_unprivileged_userns=0), or "
                       "use -j 1 instead")};
}

}  // namespace foster
