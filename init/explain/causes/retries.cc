#include <sys/syscall.h>

#include <cstring>

#include "absl/strings/str_cat.h"
#include "config/text/printable.h"
#include "config/values/time_span.h"
#include "init/explain/causes/waits.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

// /proc keeps no history. But a process that is in a short pause, is several
// such pauses old and has often slept before is very likely in a loop.
constexpr absl::Duration kLongestPause = absl::Seconds(30);
constexpr uint64_t kFewSleeps = 4;

bool IsPauseOfALoop(absl::Duration pause, absl::Duration time_before,
                    uint64_t sleeps) {
  return pause <= kLongestPause && sleeps >= kFewSleeps &&
         time_before >= std::max(2 * pause, absl::Milliseconds(500));
}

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

}  // namespace

void AddSleep(const Thread& thread, Subject& subject) {
  constexpr size_t kMostFiles = 64;
  const std::optional<absl::Duration> pause = SleepLength(thread, subject);
  subject.finding.sleep_length = pause;
  subject.Add(Cause::kSleeping, "sleeps", SleepTime(thread, pause));
  const uint64_t sleeps = subject.sample.status.sleeps;
  if (pause ? !IsPauseOfALoop(*pause, AgeOf(subject.finding.process) - *pause,
                              sleeps)
            : sleeps < kManySleeps) {
    return;
  }
  if (pause) {
    subject
        .Add(Cause::kRetrying,
             "sleeps briefly again and again, as a retry loop does")
        .condition = Condition::kUnlessShared;
  }
  subject.finding.may_await_children = true;
  for (const Descriptor& file : subject.descriptors().list) {
    if (!file.IsFile() || subject.finding.waits.size() > kMostFiles) continue;
    Wait& wait = subject.Add(Cause::kRetrying, "keeps retrying, probably for",
                             "the lock on " + Quoted(file.link));
    wait.link = file.link;
    wait.holding = Holding::kLock;
    wait.condition = Condition::kIfShared;
  }
}

void AddShellRetries(const WaitGraph& graph, size_t node, uint64_t sleeps,
                     Finding& shell) {
  if (graph.children(node).empty() || shell.waits.empty()) return;
  const size_t youngest = graph.children(node).back();
  const Finding& child = graph[youngest];
  // A longer pause after a signal is more likely the clean-up of a trap.
  if (child.causes.Has(Cause::kAfterSignal) &&
      child.sleep_length > absl::Seconds(1))
    return;
  const absl::Duration child_age = AgeOf(child.process);
  const absl::Duration time_before = AgeOf(shell.process) - child_age;
  // A child that is much older than its sleep is no short command.
  if (child_age >
      child.sleep_length.value_or(absl::ZeroDuration()) + absl::Seconds(1))
    return;
  // Any script has a young child at times, so that alone needs more evidence.
  if (child.sleep_length
          ? !IsPauseOfALoop(*child.sleep_length, time_before, sleeps)
          : time_before < absl::Seconds(3) || sleeps < 3 * kFewSleeps) {
    return;
  }
  shell.causes.Add(Cause::kRetrying);
  shell.waits.push_back({Cause::kRetrying, "keeps starting",
                         absl::StrCat("short commands such as ",
                                      ProcessLabel(graph.AsPeer(youngest)),
                                      ", as a retry loop does")});
}

bool CaughtAShellBetweenCommands(const Explanation& explanation) {
  const WaitGraph graph(explanation);
  for (size_t node = 0; node < graph.size(); ++node) {
    const Finding& shell = graph[node];
    if (shell.runtime != Runtime::kShell ||
        shell.causes.Has(Cause::kRetrying) ||
        !shell.causes.Has(Cause::kWaitingForChild)) {
      continue;
    }
    if (graph.children(node).empty()) return true;
    const Finding& child = graph[graph.children(node).back()];
    if (child.sleep_length) continue;
    const std::optional<Process> now = ReadProcess(child.process.pid);
    if (!now || now->IsZombie() || AgeOf(*now) < absl::Milliseconds(200))
      return true;
  }
  return false;
}

}  // namespace foster
