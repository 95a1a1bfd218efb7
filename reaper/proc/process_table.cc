#include "reaper/proc/process_table.h"

#include <unistd.h>

#include "reaper/proc/proc_fs.h"

namespace foster {

int KernelProcessTable::Kill(pid_t target, int signal) {
  return kill(target, signal) == 0 ? 0 : errno;
}

pid_t KernelProcessTable::GroupOf(pid_t pid) { return getpgid(pid); }

pid_t KernelProcessTable::SessionOf(pid_t pid) { return getsid(pid); }

bool KernelProcessTable::IsInitOfNamespace() { return getpid() == 1; }

bool KernelProcessTable::HasProc() { return ProcIsOurs(); }

uint64_t KernelProcessTable::Ticks() { return BootTicks(); }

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

std::optional<ProcessStatus> KernelProcessTable::Status(pid_t pid) {
  return ReadStatus(pid);
}

Snapshot KernelProcessTable::Survey() {
  const std::optional<std::vector<pid_t>> children = ListChildren();
  if (!children) return {};
  return TakeSnapshot(*children, TimeLimit(Now() + TimeLimit::kLeastWork));
}

Snapshot KernelProcessTable::QuickSurvey() {
  // Elsewhere /proc lists the other jobs too, or a whole machine.
  if (!IsInitOfNamespace() || !has_all_children()) return Survey();
  return TakeCensus(TimeLimit(Now() + TimeLimit::kLeastWork));
}

}  // namespace foster
