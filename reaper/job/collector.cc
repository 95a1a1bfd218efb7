#include "reaper/job/collector.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include <cerrno>

#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

// The status in a SIGCHLD or from waitid, if it tells of an end.
std::optional<ExitStatus> EndOf(int code, int detail) {
  if (code == CLD_EXITED) return ExitStatus{.code = detail};
  if (code == CLD_KILLED || code == CLD_DUMPED)
    return ExitStatus{.signal = detail};
  return std::nullopt;
}

}  // namespace

bool HasChildren() {
  siginfo_t info{};
  return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

Collector::Collector(ChildObserver& observer)
    : observer_(observer), drain_([this] { return Drain(); }) {}

void Collector::OnChildSignal(const signalfd_siginfo& info) {
  // Asking for one pid is cheap. Asking for any walks all the living, so that
  // is paced; it is put off but never skipped.
  if (const auto status = EndOf(info.ssi_code, info.ssi_status)) {
    Reap(static_cast<pid_t>(info.ssi_pid), *status);
  }
  drain_.Request();
}

Collector::Found Collector::CollectAny() {
  siginfo_t info{};
  if (waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) != 0) {
    return errno == ECHILD ? Found::kNoChildren : Found::kNothingYet;
  }
  const pid_t child = info.si_pid;
  const int detail = info.si_status;
  if (child == 0) return Found::kNothingYet;
  if (const auto status = EndOf(info.si_code, detail)) {
    Reap(child, *status);
  } else {
    waitid(P_PID, child, &info, WSTOPPED | WNOHANG);
    observer_.OnChildStopped(child, detail);
  }
  return Found::kOne;
}

void Collector::Reap(pid_t pid, ExitStatus expected) {
  ChildEnd child = {.pid = pid};
  const bool in_detail = observer_.WantsDetails(expected);
  if (in_detail) child.comm = ReadProcess(pid).value_or(Process()).comm;
  int status = 0;
  rusage usage{};
  // A signal can name a child that a drain has reaped already.
  if (wait4(pid, &status, WNOHANG, in_detail ? &usage : nullptr) != pid) return;
  if (WIFSTOPPED(status)) return;  // It asked to be traced by its parent.
  child.status = WIFEXITED(status) ? ExitStatus{.code = WEXITSTATUS(status)}
                                   : ExitStatus{.signal = WTERMSIG(status)};
  child.cpu = absl::DurationFromTimeval(usage.ru_utime) +
              absl::DurationFromTimeval(usage.ru_stime);
  child.max_rss_kb = usage.ru_maxrss;
  observer_.OnChildEnded(child);
}

absl::Duration Collector::Drain() {
  // In slices, so that signals and deadlines are served in between.
  const absl::Time start = Now();
  for (absl::Time now = start; now - start < absl::Milliseconds(2);
       now = Now()) {
    const Found found = CollectAny();
    if (found == Found::kOne) continue;
    const absl::Duration walk = Now() - now;
    observer_.OnDrained(found == Found::kNothingYet);
    // One slow walk may only have been preempted.
    return std::min(walk, std::exchange(last_walk_, walk));
  }
  drain_.Continue();
  return absl::ZeroDuration();
}

}  // namespace foster
