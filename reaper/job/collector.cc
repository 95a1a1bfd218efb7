#include "reaper/job/collector.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include <cerrno>

#include "reaper/proc/proc_fs.h"

namespace foster {

bool HasChildren() {
  siginfo_t info{};
  return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

Collector::Collector(ChildObserver& observer)
    : observer_(observer), drain_([this] { return Drain(); }) {}

void Collector::OnChildSignal(pid_t pid) {
  // Asking for one pid is cheap. Asking for any walks all the living, so that
  // is paced; it is put off but never skipped.
  if (pid > 0) CollectOne(pid);
  drain_.Request();
}

Collector::Found Collector::CollectOne(pid_t pid) {
  siginfo_t info{};
  if (waitid(pid == 0 ? P_ALL : P_PID, pid, &info,
             WEXITED | WSTOPPED | WNOHANG | WNOWAIT) != 0) {
    return errno == ECHILD ? Found::kNoChildren : Found::kNothingYet;
  }
  const pid_t child = info.si_pid;
  const int detail = info.si_status;
  if (child == 0) return Found::kNothingYet;
  if (info.si_code == CLD_EXITED) {
    Reap(child, {.code = detail});
  } else if (info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED) {
    Reap(child, {.signal = detail});
  } else {
    waitid(P_PID, child, &info, WSTOPPED | WNOHANG);
    observer_.OnChildStopped(child, detail);
  }
  return Found::kOne;
}

void Collector::Reap(pid_t pid, ExitStatus status) {
  ChildEnd child = {.pid = pid, .status = status};
  if (observer_.WantsName(status)) {
    child.comm = ReadProcess(pid).value_or(Process()).comm;
  }
  rusage usage{};
  if (wait4(pid, nullptr, WNOHANG, &usage) != pid) return;
  child.cpu = absl::DurationFromTimeval(usage.ru_utime) +
              absl::DurationFromTimeval(usage.ru_stime);
  child.max_rss_kb = usage.ru_maxrss;
  observer_.OnChildEnded(child);
}

absl::Duration Collector::Drain() {
  // In slices, so that signals and deadlines are served in between.
  const absl::Time slice_end = Now() + absl::Milliseconds(2);
  do {
    const absl::Duration before = CpuTime();
    const Found found = CollectOne(0);
    if (found != Found::kOne) {
      const absl::Duration cost = CpuTime() - before;
      observer_.OnDrained(found == Found::kNothingYet);
      return cost;
    }
  } while (Now() < slice_end);
  drain_.Continue();
  return absl::ZeroDuration();
}

}  // namespace foster
