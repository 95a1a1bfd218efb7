#include "init/explain/inner_waits.h"

#include <sys/syscall.h>

#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "config/text/printable.h"
#include "config/values/time_span.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

// How the names of HotSpot's threads start.
constexpr char kJvmThreads[] =
    "VM |GC |G1 |C1 |C2 |ZDirector|ZDriver|ZStat|ZWorker|Shenandoah|Reference "
    "Handl|Finalizer|Signal Dispatch|Service Thread|Monitor Deflati|Sweeper "
    "thread|Common-Cleaner|Notification Th|Attach Listener|process "
    "reaper|StringDedup|JFR ";

// " for 1h", " for another 5min", or "" where it cannot be read.
std::string SleepTime(const Thread& thread, const Subject& subject) {
  const int call = thread.blockage.call;
  if (call != SYS_nanosleep && call != SYS_clock_nanosleep) return "";
  const auto& arguments = thread.call->arguments;
  timespec time{};
  const std::string bytes = subject.Memory(
      thread, arguments[call == SYS_nanosleep ? 0 : 2], sizeof time);
  if (bytes.size() != sizeof time) return "";
  memcpy(&time, bytes.data(), sizeof time);
  absl::Duration span = absl::DurationFromTimespec(time);
  const bool absolute =
      call != SYS_nanosleep && (arguments[1] & TIMER_ABSTIME) != 0;
  if (absolute) span -= ReadClock(static_cast<clockid_t>(arguments[0]));
  if (span <= absl::ZeroDuration()) return "";
  if (span > absl::Hours(24 * 365 * 50)) return " for ever";
  if (absolute) span = absl::Seconds(absl::ToInt64Seconds(span) + 1);
  return (absolute ? " for at most another " : " for ") + FormatTimeSpan(span);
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
    absl::StrAppend(&label, " (asleep", SleepTime(thread, subject), ")");
  }
  return label;
}

}  // namespace

void AddSleep(const Thread& thread, Subject& subject) {
  const std::string time = SleepTime(thread, subject);
  subject.Add(Cause::kSleeping, "sleeps", time.empty() ? "" : time.substr(1));
}

void AddThreadsWait(const std::vector<Thread>& threads, Subject& subject) {
  constexpr size_t kMostNamed = 5;
  std::string names;
  size_t own = 0;
  bool untimed = true;
  for (const Thread& thread : threads) {
    if (IsRuntimeThread(thread, subject.finding)) continue;
    untimed &= thread.blockage.timeout == Timeout::kNone;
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
