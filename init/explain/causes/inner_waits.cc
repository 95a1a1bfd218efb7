#include "init/explain/causes/inner_waits.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "config/text/printable.h"
#include "config/values/time_span.h"
#include "init/explain/causes/retries.h"

namespace foster {
namespace {

// How the names of HotSpot's threads start.
constexpr char kJvmThreads[] =
    "VM |GC |G1 |C1 |C2 |ZDirector|ZDriver|ZStat|ZWorker|Shenandoah|Reference "
    "Handl|Finalizer|Signal Dispatch|Service Thread|Monitor Deflati|Sweeper "
    "thread|Common-Cleaner|Notification Th|Attach Listener|process "
    "reaper|StringDedup|JFR ";

bool SleepsUntilATime(const Thread& thread) {
  return thread.blocked_in.call == SYS_clock_nanosleep &&
         (thread.call->arguments[1] & TIMER_ABSTIME) != 0;
}

// For a sleep until a given time, this is what is left of it.
std::optional<absl::Duration> SleepLength(const Thread& thread,
                                          const Subject& subject) {
  const BlockedCall& blocked_in = thread.blocked_in;
  if (blocked_in.timeout == Timeout::kNone) return absl::InfiniteDuration();
  if (blocked_in.timeout == Timeout::kUnknown) return std::nullopt;
  if (blocked_in.time_address == 0)
    return absl::Milliseconds(blocked_in.milliseconds);
  timespec time{};
  const std::string bytes =
      subject.Memory(thread, blocked_in.time_address, sizeof time);
  if (bytes.size() != sizeof time) return std::nullopt;
  memcpy(&time, bytes.data(), sizeof time);
  absl::Duration fraction = absl::Nanoseconds(time.tv_nsec);
#ifdef SYS_select
  if (blocked_in.call == SYS_select)
    fraction = absl::Microseconds(time.tv_nsec);
#endif
  const absl::Duration length = absl::Seconds(time.tv_sec) + fraction;
  if (!SleepsUntilATime(thread)) return length;
  const auto clock = static_cast<clockid_t>(thread.call->arguments[0]);
  return std::max(length - ReadClock(clock), absl::ZeroDuration());
}

// "for 3600s", "for at most another 20s", or "" where it cannot be read.
std::string SleepTime(const Thread& thread,
                      std::optional<absl::Duration> length) {
  if (!length) return "";
  if (*length > absl::Hours(24 * 365 * 50)) return "for ever";
  const bool is_rest = SleepsUntilATime(thread);
  // A sleep that has resumed is no round number any more.
  if (is_rest || *length > absl::Seconds(10)) {
    length =
        absl::Seconds(absl::ToInt64Seconds(*length + absl::Milliseconds(999)));
  }
  return (is_rest ? "for at most another " : "for ") + FormatTimeSpan(*length);
}

// After a fork only one thread goes on, so a lock that another held stays
// locked. A lock that is shared between processes has other holders.
bool MayHaveInheritedLock(const Thread& thread, const Process& process) {
  return process.forked_without_exec &&
         thread.blocked_in.timeout != Timeout::kSet &&
         (thread.blocked_in.call < 0 ||
          (thread.call->arguments[1] & FUTEX_PRIVATE_FLAG) != 0);
}

std::string ThreadLabel(const Thread& thread, const Subject& subject) {
  const Process& process = subject.finding.process;
  // The JVM runs `main` in the one other thread that it gives no name.
  const bool is_main = subject.finding.runtime == Runtime::kJvm
                           ? thread.name == process.comm
                           : thread.id == process.pid;
  std::string label = is_main ? "the main thread"
                      : thread.name == process.comm
                          ? absl::StrCat("thread ", thread.id)
                          : Quoted(thread.name);
  if (thread.activity() == Activity::kSleep) {
    const std::string time = SleepTime(thread, SleepLength(thread, subject));
    absl::StrAppend(&label, time.empty() ? " (asleep" : " (asleep ", time, ")");
  }
  return label;
}

}  // namespace

void AddSleep(const Thread& thread, Subject& subject) {
  subject.finding.sleep_length = SleepLength(thread, subject);
  subject.Add(Cause::kSleeping, "sleeps",
              SleepTime(thread, subject.finding.sleep_length));
  AddRetries(subject);
}

void AddThreadsWait(const std::vector<Thread>& threads, Subject& subject) {
  if (threads.size() == 1 &&
      MayHaveInheritedLock(threads[0], subject.finding.process)) {
    subject.finding.may_have_inherited_lock = true;
    subject
        .Add(Cause::kThreads, "waits on",
             "a lock that it probably inherited when it was forked")
        .guessed = threads[0].call_is_denied;
    return;
  }
  constexpr size_t kMostNamed = 5;
  std::string names;
  size_t own = 0;
  bool untimed = true;
  for (const Thread& thread : threads) {
    if (IsRuntimeThread(thread, subject.finding)) continue;
    untimed &= thread.blocked_in.timeout == Timeout::kNone;
    if (++own > kMostNamed) continue;
    absl::StrAppend(&names, own == 1 ? ": " : ", ",
                    ThreadLabel(thread, subject));
  }
  if (own > kMostNamed)
    absl::StrAppend(&names, " and ", own - kMostNamed, " more");
  subject.Add(Cause::kThreads,
              threads.size() == 1 ? "waits on a lock or a semaphore in"
                                  : "has all its threads waiting inside",
              absl::StrCat(threads.size() == 1 ? "memory" : "the process",
                           untimed && own > 0 ? ", with no timeout" : "",
                           threads.size() == 1 ? "" : names));
}

bool IsRuntimeThread(const Thread& thread, const Finding& finding) {
  const bool is_first = thread.id == finding.process.pid;
  // Go's threads carry any goroutine, and node's pool has the process's name.
  if (finding.runtime == Runtime::kGo) return true;
  if (finding.runtime == Runtime::kNode) return !is_first;
  if (finding.runtime != Runtime::kJvm) return false;
  for (const absl::string_view start : SplitAt(kJvmThreads, '|')) {
    if (absl::StartsWith(thread.name, start)) return true;
  }
  return is_first;  // The launcher, which waits for the real main thread.
}

}  // namespace foster
