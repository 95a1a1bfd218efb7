#include "reaper/proc/process_table.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"

namespace foster {

int KernelProcessTable::Kill(pid_t target, int signal) {
  return kill(target, signal) == 0 ? 0 : errno;
}

// An open /proc/PID stands for one process, whatever becomes of its number.
int KernelProcessTable::KillDescendant(const Process& process, int signal) {
  const Fd handle = Open(ProcPath(process.pid, ""), O_RDONLY | O_DIRECTORY);
  const std::optional<Process> now = ReadProcess(process.pid);
  if (!now || now->start_ticks != process.start_ticks ||
      now->ppid != process.ppid)
    return ESRCH;
  return syscall(SYS_pidfd_send_signal, handle.get(), signal, nullptr, 0) == 0
             ? 0
             : errno;
}

pid_t KernelProcessTable::GroupOf(pid_t pid) { return getpgid(pid); }

pid_t KernelProcessTable::SessionOf(pid_t pid) { return getsid(pid); }

bool KernelProcessTable::IsInitOfNamespace() { return getpid() == 1; }

bool KernelProcessTable::HasProc() { return ProcIsOurs(); }

uint64_t KernelProcessTable::Ticks() { return BootTicks(); }

pid_t KernelProcessTable::NewestPid() {
  const std::string load = ReadFile("/proc/loadavg", 128).value_or("");
  const std::vector<pid_t> last = ParsePids(load.substr(load.rfind(' ') + 1));
  return last.empty() ? 0 : last[0];
}

std::optional<std::vector<pid_t>> KernelProcessTable::ListChildren() {
  if (lister_) return lister_();
  return own_children_.List();
}

std::vector<pid_t> KernelProcessTable::ProbeChildren() {
  return OwnChildren::Probe();
}

std::optional<Process> KernelProcessTable::Read(pid_t pid) {
  return ReadProcess(pid);
}

std::optional<Disposition> KernelProcessTable::Status(pid_t pid) {
  const std::string text = ReadProcFile(pid, "status").value_or("");
  // gVisor shows no signal masks, which must not read as "no handlers".
  return FindField(text, "SigCgt:") ? ParseStatus(text) : std::nullopt;
}

Snapshot KernelProcessTable::FullSnapshot() {
  const std::optional<std::vector<pid_t>> children = ListChildren();
  if (!children) return {};
  return TakeSnapshot(*children, TimeLimit::Short());
}

Snapshot KernelProcessTable::QuickSnapshot() {
  // Elsewhere /proc lists the other jobs too, or a whole machine.
  if (!IsInitOfNamespace() || !has_all_children()) return FullSnapshot();
  return SnapshotOfNamespace(TimeLimit::Short());
}

}  // namespace foster
