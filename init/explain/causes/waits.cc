#include "init/explain/causes/waits.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <climits>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "config/text/printable.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

constexpr size_t kMostWaits = 32;

// How the names of HotSpot's own threads start.
constexpr char kJvmThreads[] =
    "VM |GC |G1 |C1 |C2 |ZDirector|ZDriver|ZStat|ZWorker|Shenandoah|Reference "
    "Handl|Finalizer|Signal Dispatch|Service Thread|Monitor Deflati|Sweeper "
    "thread|Common-Cleaner|Notification Th|Attach Listener|process "
    "reaper|StringDedup|JFR ";

bool IsJvmsOwn(const Thread& thread, const Finding& finding) {
  return finding.runtime == Runtime::kJvm &&
         absl::c_any_of(SplitAt(kJvmThreads, '|'),
                        [&](absl::string_view start) {
                          return absl::StartsWith(thread.name, start);
                        });
}

// The first thread, or the one that it joins. Null if there is no such thread:
// it has ended, or the program is in Go, whose threads carry any goroutine.
const Thread* MainThread(const std::vector<Thread>& threads, Runtime runtime) {
  const Thread* main = threads.data();
  if (runtime == Runtime::kGo || main->state == 'Z') return nullptr;
  // The launcher starts one thread for `main`, and joins it.
  if (runtime == Runtime::kJvm && threads.size() > 1) return &threads[1];
  // glibc joins a thread by waiting on a futex that holds the thread's id.
  for (const Thread& later : threads) {
    if (main->blocked_in.call == SYS_futex &&
        main->call->arguments[2] == static_cast<uint64_t>(later.id))
      main = &later;
  }
  return main;
}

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
  wait.decisive = !IsJvmsOwn(thread, subject.finding);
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
      return true;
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

// For a process that waits for nothing outside it. `main` may be null.
void AddInnerWait(const Thread* main, Subject& subject) {
  const std::vector<Thread>& threads = subject.sample.threads;
  Finding& finding = subject.finding;
  if (main != nullptr && main->activity() == Activity::kSleep)
    return AddSleep(*main, subject);
  if (main != nullptr && main->activity() == Activity::kEpoll) {
    Wait& wait = subject.Add(Cause::kWatching, "is in an event loop");
    wait.condition = Condition::kUnlessShared;
    const Descriptors& descriptors = subject.descriptors();
    if (!descriptors.complete || descriptors.list.empty()) return;
    finding.may_await_children = true;
    wait.object = main->blocked_in.timeout == Timeout::kSet
                      ? "where only a timer is left"
                      : "that watches nothing outside the process";
    return;
  }
  if (finding.causes.Has(Cause::kBusy) || !subject.sample.has_all_threads ||
      (main != nullptr && (main->state == 'R' || main->state == '?')))
    return;
  Wait& wait = subject.Add(Cause::kThreads, "waits inside", "the process");
  if (main != nullptr && IsLoop(*main)) {
    wait.condition = Condition::kUnlessShared;
    finding.may_await_children = true;
  } else if (threads.size() == 1) {
    finding.on_shared_semaphore =
        threads[0].blocked_in.call == SYS_futex &&
        (threads[0].call->arguments[1] & FUTEX_PRIVATE_FLAG) == 0;
  }
}

// Adds the waits of a thread other than the main one, and returns whether one
// of them is the process's own.
bool AddSideWaits(const Thread& thread, bool main_waits_inside,
                  Subject& subject) {
  // No thread idles in these.
  constexpr CauseSet kStuck =
      CauseSet::Of(Cause::kPipeWrite, Cause::kLock, Cause::kVfork);
  Finding& finding = subject.finding;
  const size_t before = finding.waits.size();
  const bool outside = AddThreadWaits(thread, subject);
  finding.only_peers_wake_it &= !outside || finding.waits.size() > before;
  bool any_counts = false;
  for (Wait& wait : absl::MakeSpan(finding.waits).subspan(before)) {
    // A second loop of Node's is a worker, which keeps the process alive.
    const bool counts =
        main_waits_inside && (kStuck.Has(wait.cause) || wait.connects ||
                              (finding.runtime == Runtime::kNode &&
                               wait.endpoint != Endpoint::kNone));
    any_counts |= counts;
    if (counts) continue;
    wait.of_side_thread = true;
    // A thread waits for a child, and Go watches a pipe, because it was told
    // to.
    wait.decisive &=
        main_waits_inside &&
        (wait.cause == Cause::kWaitingForChild ||
         (finding.runtime == Runtime::kGo && wait.endpoint == Endpoint::kNone));
  }
  return any_counts;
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
           IsJvmsOwn(thread, finding);
  }
  return !IsLoop(thread) && thread.activity() != Activity::kSleep &&
         thread.activity() != Activity::kUnknown;
}

}  // namespace

void ReadWaits(Subject& subject) {
  const Sample& sample = subject.sample;
  if (sample.threads.empty()) return;
  Finding& finding = subject.finding;
  finding.runtime = FindRuntime(finding.process.pid, sample);
  if (AddHold(subject) || AddInitWait(subject)) return;
  if (finding.causes.Has(Cause::kStarved)) return AddStarvation(subject);
  finding.may_await_children = MayPollForChildren(sample, finding.runtime);
  const Thread* main = MainThread(sample.threads, finding.runtime);
  bool waits_outside = main != nullptr && AddThreadWaits(*main, subject);
  const bool main_waits_inside =
      !waits_outside &&
      (main == nullptr || main->activity() != Activity::kSleep);
  finding.only_peers_wake_it =
      sample.has_all_threads && (!waits_outside || !finding.waits.empty());
  for (const Thread& thread : sample.threads) {
    if (finding.waits.size() >= kMostWaits || !subject.sources.limit.Allows()) {
      finding.only_peers_wake_it = false;
      break;
    }
    finding.only_peers_wake_it &= WaitsWithoutTimer(thread, finding);
    if (&thread != main)
      waits_outside |= AddSideWaits(thread, main_waits_inside, subject);
  }
  if (!waits_outside) AddInnerWait(main, subject);
}

}  // namespace foster
