#include "init/explain/evidence.h"

#include <sys/capability.h>
#include <unistd.h>

#include <csignal>

#include "absl/strings/match.h"
#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

// A thread that has only just gone to sleep shows no channel yet.
bool IsInPassingState(const Thread& thread) {
  return thread.state == 'R' || thread.state == 'D' || thread.state == 't' ||
         (thread.state == 'S' && thread.channel == "0");
}

Thread SampleThread(const Process& stat) {
  constexpr uint64_t kTraceOfWork = 2;  // Ticks.
  Thread thread = {.id = stat.pid,
                   .name = stat.comm,
                   .state = stat.state,
                   .has_worked = stat.user_ticks > kTraceOfWork};
  if (stat.state != 'S' && stat.state != 'D' && stat.state != 'T')
    return thread;
  thread.channel = ReadProcFile(stat.pid, "wchan").value_or("0");
  // To read `syscall` waits for the end of an exec, which a dead disk or FUSE
  // server can hold up for ever.
  const bool may_be_stuck_in_exec =
      stat.state == 'D' || thread.channel == "request_wait_answer";
  const std::string call = may_be_stuck_in_exec
                               ? ""
                               : ReadProcFile(stat.pid, "syscall").value_or("");
  thread.unreadable =
      stat.state == 'S' && call.empty() && thread.channel == "0";
  if (absl::StartsWith(call, "running")) {
    thread.state = 'R';
    return thread;
  }
  thread.call = ParseSystemCall(call);
  thread.blockage = Classify(thread.channel, thread.call);
  return thread;
}

// The state is '?' if it has ended.
Thread SampleThread(pid_t id) {
  return SampleThread(ReadThread(id).value_or(Process{.pid = id}));
}

bool IsOneOf(absl::string_view name, absl::string_view names) {
  for (const absl::string_view one : SplitFields(names)) {
    if (name == one) return true;
  }
  return false;
}

}  // namespace

Identity InspectorOf(const ProcessStatus& status) {
  if (status.uid == geteuid() && status.gid == getegid()) return {};
  const Privileges own = Privileges::Current();
  if (own.Has(CAP_SYS_PTRACE) || !own.Has(CAP_SETUID)) return {};
  return {.account = Account{.uid = status.uid, .gid = status.gid},
          .capabilities = own.permitted};
}

Evidence GatherEvidence(const Process& process, const Depth& depth,
                        const TimeLimit& limit) {
  Evidence evidence;
  evidence.may_signal = kill(process.pid, 0) == 0 || errno != EPERM;
  const auto status = ReadStatus(process.pid);

  if (!status) return evidence;
  evidence.status = *status;
  const BorrowedIdentity owner(InspectorOf(*status));
  evidence.threads.push_back(SampleThread(process));
  uint64_t& blocked = evidence.status.blocked.bits;
  evidence.has_all_threads = process.threads <= 1;
  if (evidence.has_all_threads) return evidence;
  const std::vector<pid_t> ids = ListFirstNumbers(ProcPath(process.pid, "task"),
                                                  depth.most_threads, limit);
  for (const pid_t id : ids) {
    if (!limit.Allows()) break;
    if (id == process.pid) continue;
    evidence.threads.push_back(SampleThread(id));
    if (blocked != 0) blocked &= ReadStatus(id).value_or(*status).blocked.bits;
  }
  evidence.has_all_threads = ids.size() < depth.most_threads && limit.Allows();
  if (!evidence.has_all_threads) blocked = 0;  // Another may take the signal.
  return evidence;
}

bool SampleAgain(Evidence& evidence, const TimeLimit& limit) {
  bool any_left = false;
  for (Thread& thread : evidence.threads) {
    if (!IsInPassingState(thread) || !limit.Allows()) continue;
    const BorrowedIdentity owner(InspectorOf(evidence.status));
    thread = SampleThread(thread.id);
    any_left |= IsInPassingState(thread);
  }
  return any_left;
}

std::optional<uint64_t> CountSleeps(const Evidence& evidence) {
  const BorrowedIdentity owner(InspectorOf(evidence.status));
  uint64_t sleeps = 0;
  for (const Thread& thread : evidence.threads) {
    // A runtime's own threads wake by the clock.
    if (thread.activity() == Activity::kFutex) continue;
    // In this order, an unchanged count proves that it has slept throughout.
    const Thread now = SampleThread(thread.id);
    const auto status = ReadStatus(thread.id);
    if (!status || now.state != thread.state ||
        now.activity() != thread.activity()) {
      return std::nullopt;
    }
    sleeps += status->sleeps;
  }
  return sleeps;
}

Runtime FindRuntime(pid_t pid, const Evidence& evidence) {
  const std::string path = ReadLink(ProcPath(pid, "exe"));
  const absl::string_view name = &path[path.rfind('/') + 1];
  if (name == "java") return Runtime::kJvm;
  if (IsOneOf(name, "node nodejs")) return Runtime::kNode;
  if (absl::StartsWith(name, "python")) return Runtime::kPython;
  if (IsOneOf(name, "sh ash bash dash ksh mksh zsh busybox"))
    return Runtime::kShell;
  // Go installs handlers even for the signals that other programs leave alone.
  constexpr uint64_t kOnlyGoCatches =
      SignalSet().Add(SIGURG).Add(SIGTRAP).Add(SIGXCPU).Add(SIGIO).bits;
  return (evidence.status.caught.bits & kOnlyGoCatches) == kOnlyGoCatches &&
                 evidence.threads.size() > 2
             ? Runtime::kGo
             : Runtime::kOther;
}

}  // namespace foster
