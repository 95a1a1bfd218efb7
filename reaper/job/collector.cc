#include "reaper/job/collector.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include <cerrno>

#include "reaper/proc/proc_fs.h"
#include "reaper/proc/process_tree.h"

namespace foster {
namespace {

// The status in a SIGCHLD or from waitid, if it tells of an end.
std::optional<ExitStatus> EndOf(int code, int detail) {
  if (code == CLD_EXITED) return ExitStatus{.code = detail};
  if (code == CLD_KILLED || code == CLD_DUMPED)
    return ExitStatus{.signal = detail};
  return std::nullopt;
}

void Reap(ChildObserver& observer, pid_t pid, ExitStatus expected) {
  ChildEnd child = {.pid = pid};
  const bool in_detail = observer.WantsDetails(expected);
  if (in_detail) child.comm = ReadProcess(pid).value_or(Process()).comm;
  int status = 0;
  rusage usage{};
  // A signal can name a child that a drain has reaped already.
  if (wait4(pid, &status, WNOHANG | __WALL, in_detail ? &usage : nullptr) !=
      pid)
    return;
  // A child that called PTRACE_TRACEME reports its stops here too.
  if (WIFSTOPPED(status)) return;
  if (std::erase(UnreapedHelpers(), pid) > 0) return;
  child.status = WIFEXITED(status) ? ExitStatus{.code = WEXITSTATUS(status)}
                                   : ExitStatus{.signal = WTERMSIG(status)};
  child.cpu = absl::DurationFromTimeval(usage.ru_utime) +
              absl::DurationFromTimeval(usage.ru_stime);
  child.max_rss_kb = usage.ru_maxrss;
  observer.OnChildEnded(child);
}

// Returns who is left if there was nothing to collect.
std::optional<Children> CollectOne(ChildObserver& observer, idtype_t type,
                                   pid_t id) {
  siginfo_t info{};
  if (!PeekAtChild(type, id, WEXITED | WSTOPPED, info)) {
    return errno == ECHILD ? Children::kNone : Children::kSome;
  }
  const pid_t child = info.si_pid;
  const int detail = info.si_status;
  if (child == 0) return Children::kSome;
  if (const auto status = EndOf(info.si_code, detail)) {
    Reap(observer, child, *status);
  } else {
    WaitForChild(P_PID, child, WSTOPPED, info);
    observer.OnChildStopped(child, detail);
  }
  return std::nullopt;
}

// While any process of a job lives, the job has an unreaped child here. Only
// this process can take that one off the list, so the list cannot miss it.
bool OnlyHelpersAreLeft() {
  if (UnreapedHelpers().empty()) return false;
  const std::optional<std::vector<pid_t>> children = OwnChildren().List();
  return children && children->empty();
}

// Returns what the last look cost, or nothing if `limit` came first.
std::optional<absl::Duration> CollectAll(ChildObserver& observer,
                                         absl::Duration limit) {
  const absl::Time start = Now();
  for (absl::Time now = start; now - start < limit; now = Now()) {
    if (const std::optional<Children> left = CollectOne(observer, P_ALL, 0)) {
      const Children who = OnlyHelpersAreLeft() ? Children::kNone : *left;
      const absl::Duration walk = Now() - now;
      observer.OnDrained(who);
      return walk;
    }
  }
  return std::nullopt;
}

}  // namespace

void CollectNow(ChildObserver& observer, pid_t first, absl::Duration limit) {
  if (first != 0) CollectOne(observer, P_PID, first);
  CollectAll(observer, limit);
}

Collector::Collector(ChildObserver& observer)
    : observer_(observer), drain_([this] { return Drain(); }) {}

void Collector::OnChildSignal(const signalfd_siginfo& info) {
  // To wait for one pid is cheap. To wait for any child makes the kernel walk
  // all of them, so that is done less often, though never skipped.
  if (const auto status = EndOf(info.ssi_code, info.ssi_status)) {
    Reap(observer_, static_cast<pid_t>(info.ssi_pid), *status);
  }
  drain_.Request();
}

absl::Duration Collector::Drain() {
  // In slices, so that signals and deadlines are served in between.
  if (const auto walk = CollectAll(observer_, absl::Milliseconds(2))) {
    // The quicker of the last two walks counts, since one may have been
    // preempted.
    return std::min(*walk, std::exchange(last_walk_, *walk));
  }
  drain_.Continue();
  return absl::ZeroDuration();
}

}  // namespace foster
