#include "reaper/proc/process_tree.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

using ChildrenByParent = absl::flat_hash_map<pid_t, std::vector<pid_t>>;

// The slow way, for kernels that were built without the `children` file. If
// `limit` has run out when it returns, the result is incomplete.
ChildrenByParent ScanAllProcesses(const TimeLimit& limit) {
  ChildrenByParent children;
  for (const pid_t pid : ListFirstNumbers("/proc", SIZE_MAX, limit)) {
    if (!limit.Allows()) break;
    if (const auto process = ReadProcess(pid)) {
      children[process->ppid].push_back(pid);
    }
  }
  return children;
}

std::string ChildrenFile(pid_t thread) {
  return absl::StrCat("task/", thread, "/children");
}

bool KernelListsChildren() {
  return access(ProcPath(getpid(), ChildrenFile(getpid())).c_str(), R_OK) == 0;
}

// False if the limit ran out first.
bool AppendChildren(const Process& parent, const TimeLimit& limit,
                    std::vector<pid_t>& pids) {
  std::vector<pid_t> threads = {parent.pid};
  if (parent.threads > 1) {
    threads = ListFirstNumbers(ProcPath(parent.pid, "task"), SIZE_MAX, limit);
    if (!limit.Allows()) return false;
  }
  for (const pid_t thread : threads) {
    if (thread != parent.pid && !limit.Allows()) return false;
    const std::vector<pid_t> children =
        ParsePids(ReadProcFile(parent.pid, ChildrenFile(thread)).value_or(""));
    pids.insert(pids.end(), children.begin(), children.end());
  }
  return true;
}

}  // namespace

Snapshot TakeSnapshot(const std::vector<pid_t>& roots, const TimeLimit& limit) {
  Snapshot snapshot;
  if (!ProcIsOurs()) return snapshot;
  std::optional<ChildrenByParent> scanned;
  bool missed_some = false;
  if (!KernelListsChildren()) {
    scanned = ScanAllProcesses(limit);
    missed_some = !limit.Allows();
  }
  std::vector<pid_t> queue = roots;
  absl::flat_hash_set<pid_t> seen;  // Adoption can show a process twice.
  for (size_t next = 0; next < queue.size(); ++next) {
    if (next >= kSmallJob && !limit.Allows()) return snapshot;
    const pid_t pid = queue[next];
    std::optional<Process> process;
    if (!seen.insert(pid).second || !(process = ReadProcess(pid))) continue;
    snapshot.processes.push_back(*process);
    if (scanned) {
      queue.insert(queue.end(), (*scanned)[pid].begin(), (*scanned)[pid].end());
    } else if (!AppendChildren(*process, limit, queue)) {
      missed_some = true;
    }
  }
  snapshot.complete = !missed_some;
  return snapshot;
}

std::vector<pid_t> ListChildrenOf(const Process& parent,
                                  const TimeLimit& limit) {
  std::vector<pid_t> pids;
  AppendChildren(parent, limit, pids);
  if (!pids.empty() || KernelListsChildren()) return pids;
  return std::move(ScanAllProcesses(limit)[parent.pid]);
}

bool IsKnownOutsider(pid_t pid) {
  // Pids that are reused during the walk could make it go round in a circle.
  for (int depth = 0; depth < 1024 && pid != getpid(); ++depth) {
    if (pid <= 1) return true;
    const std::optional<Process> process = ReadProcess(pid);
    if (!process) return false;
    pid = process->ppid;
  }
  return false;
}

std::optional<std::vector<pid_t>> OwnChildren::List() {
  if (!ProcIsOurs()) return std::nullopt;
  if (!file_)
    file_ = Open(ProcPath(getpid(), ChildrenFile(getpid())), O_RDONLY);
  std::string text;
  std::vector<pid_t> children;
  if (file_ && lseek(file_.get(), 0, SEEK_SET) == 0 &&
      ReadAll(file_.get(), SIZE_MAX, text)) {
    children = ParsePids(text);
  } else {
    // This list says who gets KILL, so it must be whole.
    ChildrenByParent all = ScanAllProcesses(TimeLimit(absl::InfiniteFuture()));
    if (all.empty()) return std::nullopt;
    children = std::move(all[getpid()]);
  }
  std::erase_if(children, IsHelper);
  return children;
}

std::vector<pid_t> OwnChildren::Probe() {
  constexpr pid_t kReach = 32768;
  const pid_t self = getpid();
  std::vector<pid_t> children;
  for (pid_t pid = std::max(2, self - kReach); pid < self + kReach; ++pid) {
    if (IsOwnChild(pid) && !IsHelper(pid)) children.push_back(pid);
  }
  return children;
}

std::vector<pid_t> OwnChildren::ListOrProbe() {
  std::optional<std::vector<pid_t>> children = List();
  return children ? *std::move(children) : Probe();
}

}  // namespace foster
