#include "init/explain/waits.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <climits>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "config/text/printable.h"
#include "init/explain/descriptor_waits.h"
#include "init/explain/inner_waits.h"
#include "init/explain/loop_waits.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

constexpr size_t kMostWaits = 32;

void AddPeer(pid_t pid, Wait& wait) {
  if (const std::optional<Process> peer = ReadProcess(pid)) {
    wait.peers.push_back({pid, peer->comm});
  }
}

// A wait with no peer is for any child.
void AddChildWait(const Thread& thread, Subject& subject) {
  Wait& wait = subject.Add(Cause::kWaitingForChild, "waits for");
  // The JVM reaps each child in a thread, whether or not anybody waits for it.
  if (absl::StartsWith(thread.name, "process reaper")) {
    wait.verb = "may or may not be waiting for";
    wait.decisive = false;
  }
  if (thread.blockage.call < 0) return;
  const auto& arguments = thread.call->arguments;
  const auto pid =
      static_cast<pid_t>(thread.blockage.call == SYS_wait4 ? arguments[0]
                         : arguments[0] == P_PID           ? arguments[1]
                                                           : 0);
  // In another PID namespace, the number means another process.
  const std::optional<Process> child =
      pid > 0 ? ReadProcess(pid) : std::nullopt;
  if (child && child->ppid == subject.finding.process.pid) AddPeer(pid, wait);
}

void AddFifoOpen(const Thread& thread, Subject& subject) {
  Wait& wait = subject.Add(Cause::kFifoOpen, "waits to open", "a FIFO");
  const char* partner = "its other end";
  if (thread.call && !thread.call->is_32_bit) {
    // openat has a directory before the path and the flags.
    const uint64_t* arguments =
        &thread.call->arguments[thread.call->number == SYS_openat ? 1 : 0];
    const std::string path = subject.Memory(thread, arguments[0], PATH_MAX);
    if (!path.empty())
      wait.object = "the FIFO " + Quoted(path.substr(0, path.find('\0')));
    partner = (arguments[1] & O_ACCMODE) == O_RDONLY ? "it for writing"
                                                     : "it for reading";
  }
  absl::StrAppend(&wait.object, ", and nobody has opened ", partner);
}

void AddVfork(const Thread& thread, Subject& subject) {
  Wait& wait = subject.Add(Cause::kVfork, "waits in vfork for the exec of");
  const std::vector<pid_t> children = ParsePids(
      ReadProcFile(thread.id, absl::StrCat("task/", thread.id, "/children"))
          .value_or(""));
  if (!children.empty()) AddPeer(children.back(), wait);  // The youngest.
}

// Returns false if the thread waits for nothing outside the process.
bool AddThreadWaits(const Thread& thread, const Evidence& evidence,
                    Subject& subject) {
  Finding& finding = subject.finding;
  switch (thread.activity()) {
    case Activity::kChild:
      AddChildWait(thread, subject);
      return finding.waits.back().decisive;
    case Activity::kSignal:
      if (!evidence.status.caught.Has(SIGCHLD)) return true;
      finding.may_await_children = true;
      // This is how dash's `wait` waits.
      if (finding.runtime == Runtime::kShell) {
        subject.Add(Cause::kWaitingForChild, "waits for");
      }
      return true;
    case Activity::kRead:
    case Activity::kWrite:
    case Activity::kReadOrWrite:
    case Activity::kAccept:
    case Activity::kConnect:
    case Activity::kLock:
      AddDescriptorWaits(thread, subject);
      return true;
    case Activity::kPoll:
    case Activity::kSelect:
    case Activity::kEpoll:
      return AddLoopWaits(thread, subject);
    case Activity::kFifoOpen:
      AddFifoOpen(thread, subject);
      return true;
    case Activity::kVfork:
      AddVfork(thread, subject);
      return true;
    case Activity::kFutex:
    case Activity::kSleep:
      return false;
    case Activity::kFrozen:
    case Activity::kUnknown:
      break;
  }
  // A thread that has ended, or has only just woken, is in nobody's way.
  return thread.state != 'Z' && thread.state != '?' &&
         (thread.state != 'R' || thread.has_worked);
}

bool IsLoop(const Thread& thread) {
  return thread.activity() == Activity::kPoll ||
         thread.activity() == Activity::kSelect ||
         thread.activity() == Activity::kEpoll;
}

void AddEmptyLoop(const Thread& thread, Subject& subject) {
  for (const Wait& wait : subject.finding.waits) {
    if (wait.cause == Cause::kWatching) return;  // In another thread.
  }
  Wait& wait =
      subject.Add(Cause::kWatching, "watches", "what could not be read");
  const Descriptors& descriptors = subject.descriptors();
  if (!descriptors.complete || descriptors.list.empty()) return;
  subject.finding.may_await_children = true;
  wait.object = "nothing outside the process";
  wait.guessed = thread.activity() != Activity::kEpoll &&
                 (!subject.depth.reads_memory || thread.blockage.call < 0);
  if (thread.blockage.timeout == Timeout::kSet)
    wait.object += ": only a timer is left";
}

// Returns whether the process is held as a whole, so that what its threads were
// doing does not matter.
bool AddHold(const Evidence& evidence, Subject& subject) {
  const Thread& first = evidence.threads[0];
  const bool in_freezer = first.activity() == Activity::kFrozen;
  // Freezer v1 leaves a sleeper in its channel, and shows it as D.
  if (in_freezer || first.state == 'D' || first.channel == "get_signal") {
    const std::string group = FrozenCgroup(first.id);
    if (in_freezer || !group.empty()) {
      subject.Add(Cause::kFrozen, "is frozen with",
                  group.empty() ? "its cgroup" : "the cgroup " + Quoted(group));
      return true;
    }
  }
  if (first.state == 't') {
    Wait& wait = subject.Add(Cause::kTraced, "is held in a ptrace stop by");
    wait.decisive = false;
    if (evidence.status.tracer > 0) AddPeer(evidence.status.tracer, wait);
  }
  if (first.state == 'T') AddTerminalStop(first, subject);
  return first.state == 't' || first.state == 'T';
}

// For a process none of whose threads waits for anything outside it.
void AddInnerWait(const Evidence& evidence, Subject& subject) {
  const Finding& finding = subject.finding;
  const Thread& first = evidence.threads[0];
  if (first.activity() == Activity::kSleep && finding.runtime != Runtime::kGo) {
    return AddSleep(first, subject);
  }
  for (const Thread& thread : evidence.threads) {
    // A loop beside the main thread is most often an idle part of the runtime.
    const bool is_main_loop =
        &thread == &first || (finding.runtime == Runtime::kGo &&
                              thread.blockage.timeout == Timeout::kSet);
    if (IsLoop(thread) && is_main_loop) return AddEmptyLoop(thread, subject);
  }
  if (evidence.has_all_threads && first.state != 'R' && first.state != '?') {
    AddThreadsWait(evidence.threads, subject);
  }
}

// A server's master sleeps or polls until CHLD comes, and Python's wait with a
// timeout sleeps again and again.
bool MayPollForChildren(const Evidence& evidence, Runtime runtime) {
  constexpr uint64_t kSleepsOfALoop = 100;
  // These catch CHLD whether or not they need their children.
  if (runtime == Runtime::kNode || runtime == Runtime::kGo) return false;
  const Thread& first = evidence.threads[0];
  const bool sleeps = first.activity() == Activity::kSleep;
  if (sleeps && evidence.status.sleeps >= kSleepsOfALoop) return true;
  return (sleeps || IsLoop(first)) && evidence.status.caught.Has(SIGCHLD);
}

// Whether nothing but what it waits for outside the process can wake it.
bool WaitsWithoutTimer(const Thread& thread, const Finding& finding) {
  if (thread.activity() == Activity::kFutex) {
    return thread.blockage.timeout == Timeout::kNone ||
           (finding.runtime == Runtime::kJvm &&
            IsRuntimeThread(thread, finding));
  }
  return !IsLoop(thread) && thread.activity() != Activity::kSleep &&
         thread.activity() != Activity::kUnknown;
}

}  // namespace

void ReadWaits(const Evidence& evidence, Subject& subject) {
  if (evidence.threads.empty()) return;
  Finding& finding = subject.finding;
  std::vector<Wait>& waits = finding.waits;
  const BorrowedIdentity owner(InspectorOf(evidence.status));
  finding.runtime = FindRuntime(finding.process.pid, evidence);
  if (AddHold(evidence, subject)) return;
  // Where the main thread has a wait of its own, the rest are its helpers. Go
  // has no main thread in that sense.
  const Thread& first = evidence.threads[0];
  const bool first_decides = first.activity() != Activity::kFutex &&
                             first.state != 'Z' &&
                             finding.runtime != Runtime::kGo;
  finding.may_await_children = MayPollForChildren(evidence, finding.runtime);
  bool waits_outside = false;
  bool first_waits_outside = false;
  bool untimed = evidence.has_all_threads;
  for (const Thread& thread : evidence.threads) {
    if (waits.size() >= kMostWaits || !subject.limit.Allows()) return;
    const size_t before = waits.size();
    const bool outside = AddThreadWaits(thread, evidence, subject);
    waits_outside |= outside;
    if (&thread == &first) first_waits_outside = outside;
    untimed &= WaitsWithoutTimer(thread, finding) &&
               (!outside || waits.size() > before);
    for (size_t i = before;
         first_decides && &thread != &first && i < waits.size(); ++i) {
      waits[i].decisive = false;
    }
  }
  if (!subject.limit.Allows()) return;
  if (!(first_decides ? first_waits_outside : waits_outside)) {
    AddInnerWait(evidence, subject);
  }
  finding.only_peers_wake_it = untimed;
}

}  // namespace foster
