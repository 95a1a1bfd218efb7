#include "init/explain/causes/waits.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <climits>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "config/text/printable.h"
#include "init/explain/causes/descriptor_waits.h"
#include "init/explain/causes/inits.h"
#include "init/explain/causes/inner_waits.h"
#include "init/explain/causes/loop_waits.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

constexpr size_t kMostWaits = 32;

// The child that a wait call names, or 0.
pid_t AwaitedChild(const Thread& thread) {
  constexpr uint64_t kByPidfd = 3;  // Old headers lack P_PIDFD.
  if (thread.blocked_in.call < 0) return 0;
  const auto& arguments = thread.call->arguments;
  if (thread.blocked_in.call == SYS_wait4)
    return static_cast<pid_t>(arguments[0]);
  const int id = static_cast<int>(arguments[1]);
  if (arguments[0] == kByPidfd)
    return Descriptor::Read(thread.id, id).ProcessOfPidfd();
  return arguments[0] == P_PID ? id : 0;
}

// A wait with no peer is for any child.
void AddChildWait(const Thread& thread, Subject& subject) {
  Wait& wait = subject.Add(Cause::kWaitingForChild, "waits for");
  // The JVM reaps each child in a thread, whether or not anybody waits for it.
  if (absl::StartsWith(thread.name, "process reaper")) {
    wait.verb = "may or may not be waiting for";
    wait.decisive = false;
  }
  const pid_t pid = AwaitedChild(thread);
  // In another PID namespace, the number means another process.
  const std::optional<Process> child =
      pid > 0 ? ReadProcess(pid) : std::nullopt;
  if (child && child->ppid == subject.finding.process.pid) AddPeer(pid, wait);
}

// A path from the memory of `thread`, as foster can reach it.
std::string PathFor(const Thread& thread, int directory,
                    const std::string& path) {
  const std::string start = absl::StartsWith(path, "/") ? "root"
                            : directory == AT_FDCWD
                                ? "cwd"
                                : absl::StrCat("fd/", directory);
  return ProcPath(thread.id, absl::StrCat(start, "/", path));
}

void AddFifoOpen(const Thread& thread, Subject& subject) {
  std::string object = "a FIFO";
  const char* partner = "its other end";
  // An open can also wait for a lease or a device, so the call proves nothing.
  bool is_fifo =
      Classify(thread.channel, std::nullopt).activity == Activity::kOpen;
  if (thread.blocked_in.call >= 0) {
    // openat has a directory before the path and the flags.
    const bool has_directory = thread.blocked_in.call == SYS_openat;
    const uint64_t* arguments = &thread.call->arguments[has_directory ? 1 : 0];
    std::string path = subject.Memory(thread, arguments[0], PATH_MAX);
    path = path.substr(0, path.find('\0'));
    if (!path.empty()) object = "the FIFO " + Quoted(path);
    const int directory =
        has_directory ? static_cast<int>(thread.call->arguments[0]) : AT_FDCWD;
    is_fifo = is_fifo || IsFifoAt(PathFor(thread, directory, path));
    partner = (arguments[1] & O_ACCMODE) == O_RDONLY ? "it for writing"
                                                     : "it for reading";
  }
  if (!is_fifo) return;
  subject.Add(Cause::kFifoOpen, "waits to open",
              absl::StrCat(object, ", and nobody has opened ", partner));
}

void AddVfork(const Thread& thread, Subject& subject) {
  Wait& wait = subject.Add(Cause::kVfork, "waits in vfork for the exec of");
  if (const std::optional<Process> child = FindVforkChild(thread.id))
    AddPeer(child->pid, wait);
}

// Returns false if the thread waits for nothing outside the process.
bool AddThreadWaits(const Thread& thread, Subject& subject) {
  Finding& finding = subject.finding;
  switch (thread.activity()) {
    case Activity::kChild:
      AddChildWait(thread, subject);
      return finding.waits.back().decisive;
    case Activity::kSignal:
      finding.may_await_children = true;
      // This is how dash's `wait` waits.
      if (finding.runtime == Runtime::kShell &&
          subject.sample.status.caught.Has(SIGCHLD)) {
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
    case Activity::kOpen:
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
    // Another thread has a loop that watches something.
    if (wait.in_loop && wait.condition == Condition::kAlways) return;
  }
  Wait& wait = subject.Add(Cause::kWatching, "is in an event loop");
  wait.condition = Condition::kUnlessShared;
  wait.guessed =
      thread.activity() != Activity::kEpoll && thread.blocked_in.call < 0;
  const Descriptors& descriptors = subject.descriptors();
  if (!descriptors.complete || descriptors.list.empty()) return;
  subject.finding.may_await_children = true;
  wait.object = thread.blocked_in.timeout == Timeout::kSet
                    ? "where only a timer is left"
                    : "that watches nothing outside the process";
}

// Returns whether the process is held as a whole, so that what its threads were
// doing does not matter.
bool AddHold(Subject& subject) {
  const Sample& sample = subject.sample;
  const Thread& first = sample.threads[0];
  // A frozen thread still shows the call in which it was, so ask its cgroup.
  const std::string& group = subject.sources.freezers.FrozenGroup(first.id);
  if (!group.empty() || first.activity() == Activity::kFrozen) {
    subject.Add(Cause::kFrozen, "is frozen with",
                group.empty() ? "its cgroup" : "the cgroup " + Quoted(group));
    return true;
  }
  if (first.state == 't') {
    Wait& wait = subject.Add(Cause::kTraced, "is held in a ptrace stop by");
    wait.decisive = false;
    if (sample.status.tracer > 0) AddPeer(sample.status.tracer, wait);
  }
  if (first.state == 'T') AddTerminalStop(first, subject);
  return first.state == 't' || first.state == 'T';
}

// For a process none of whose threads waits for anything outside it.
void AddInnerWait(Subject& subject) {
  const Sample& sample = subject.sample;
  const Finding& finding = subject.finding;
  const Thread& first = sample.threads[0];
  if (first.activity() == Activity::kSleep && finding.runtime != Runtime::kGo) {
    return AddSleep(first, subject);
  }
  for (const Thread& thread : sample.threads) {
    // A loop beside the main thread is most often an idle part of the runtime.
    const bool is_main_loop =
        &thread == &first || (finding.runtime == Runtime::kGo &&
                              thread.blocked_in.timeout == Timeout::kSet);
    if (IsLoop(thread) && is_main_loop) return AddEmptyLoop(thread, subject);
  }
  if (sample.has_all_threads && first.state != 'R' && first.state != '?') {
    AddThreadsWait(sample.threads, subject);
  }
}

void AddStarvation(Subject& subject) {
  const std::string group = ThrottledGroup(subject.finding.process.pid);
  subject.Add(Cause::kStarved, "waits for a processor far longer than it runs",
              group.empty()
                  ? ""
                  : "under the CPU limit of the cgroup " + Quoted(group));
}

// A server's master sleeps or polls until CHLD comes, and Python's wait with a
// timeout sleeps again and again.
bool MayPollForChildren(const Sample& sample, Runtime runtime) {
  // These catch CHLD whether or not they need their children.
  if (runtime == Runtime::kNode || runtime == Runtime::kGo) return false;
  const Thread& first = sample.threads[0];
  const bool sleeps = first.activity() == Activity::kSleep;
  if (sleeps && sample.status.sleeps >= kManySleeps) return true;
  return (sleeps || IsLoop(first)) && sample.status.caught.Has(SIGCHLD);
}

// Whether nothing but what it waits for outside the process can wake it.
bool WaitsWithoutTimer(const Thread& thread, const Finding& finding) {
  if (thread.activity() == Activity::kFutex) {
    return thread.blocked_in.timeout == Timeout::kNone ||
           (finding.runtime == Runtime::kJvm &&
            IsRuntimeThread(thread, finding));
  }
  return !IsLoop(thread) && thread.activity() != Activity::kSleep &&
         thread.activity() != Activity::kUnknown;
}

}  // namespace

void ReadWaits(Subject& subject) {
  const Sample& sample = subject.sample;
  if (sample.threads.empty()) return;
  Finding& finding = subject.finding;
  std::vector<Wait>& waits = finding.waits;
  finding.runtime = FindRuntime(finding.process.pid, sample);
  if (AddHold(subject) || AddInitWait(subject)) return;
  if (finding.causes.Has(Cause::kStarved)) return AddStarvation(subject);
  // Where the main thread has a wait of its own, the rest are its helpers. Go
  // has no main thread in that sense.
  const Thread& first = sample.threads[0];
  const bool first_decides = first.activity() != Activity::kFutex &&
                             first.state != 'Z' &&
                             finding.runtime != Runtime::kGo;
  finding.may_await_children = MayPollForChildren(sample, finding.runtime);
  bool waits_outside = false;
  bool first_waits_outside = false;
  bool untimed = sample.has_all_threads;
  for (const Thread& thread : sample.threads) {
    if (waits.size() >= kMostWaits || !subject.sources.limit.Allows()) return;
    const size_t before = waits.size();
    const bool outside = AddThreadWaits(thread, subject);
    waits_outside |= outside;
    if (&thread == &first) first_waits_outside = outside;
    untimed &= WaitsWithoutTimer(thread, finding) &&
               (!outside || waits.size() > before);
    for (size_t i = before;
         first_decides && &thread != &first && i < waits.size(); ++i) {
      waits[i].decisive = false;
    }
  }
  if (!(first_decides ? first_waits_outside : waits_outside)) {
    AddInnerWait(subject);
  }
  finding.only_peers_wake_it = untimed;
}

}  // namespace foster
