#include "init/explain/causes/retries.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "config/text/printable.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

// /proc keeps no history. But a process that is in a short pause, is several
// such pauses old and has often slept before is very likely in a loop.
constexpr absl::Duration kLongestPause = absl::Seconds(30);
constexpr uint64_t kFewSleeps = 4;

absl::Duration AgeOf(const Process& process) {
  return absl::Milliseconds(10) *
         static_cast<int64_t>(BootTicks() - process.start_ticks);
}

bool IsPauseOfALoop(absl::Duration pause, absl::Duration time_before,
                    uint64_t sleeps) {
  return pause <= kLongestPause && sleeps >= kFewSleeps &&
         time_before >= std::max(2 * pause, absl::Milliseconds(500));
}

bool RetriesForAnUnknownThing(const Finding& finding) {
  const Wait* wait = MainWait(finding, Cause::kRetrying);
  return wait != nullptr && wait->condition == Condition::kUnlessShared;
}

// With the first process that holds it for writing.
std::optional<Descriptor> FindOnlyLockedFile(const WaitGraph& graph,
                                             const TimeLimit& limit) {
  std::optional<Descriptor> only;
  for (size_t node = 0; node < graph.size(); ++node) {
    const pid_t pid = graph[node].process.pid;
    const AsOwner owner(ReadTaskStatus(pid).value_or(TaskStatus()));
    for (const Descriptor& file : ReadDescriptors(pid, limit).list) {
      if (!limit.Allows()) return std::nullopt;
      if (!file.IsFile() || !absl::StrContains(file.Info(), " WRITE "))
        continue;
      if (only && only->link != file.link) return std::nullopt;
      if (!only) only = file;
    }
  }
  return only;
}

}  // namespace

void AddRetries(Subject& subject) {
  constexpr size_t kMostFiles = 64;
  const std::optional<absl::Duration> pause = subject.finding.sleep_length;
  const uint64_t sleeps = subject.sample.status.sleeps;
  if (pause ? !IsPauseOfALoop(*pause, AgeOf(subject.finding.process) - *pause,
                              sleeps)
            : sleeps < kManySleeps) {
    return;
  }
  Wait& loop = subject.Add(Cause::kRetrying, "sleeps briefly",
                           "again and again, as a retry loop does");
  loop.guessed = !pause;
  loop.condition = Condition::kUnlessShared;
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

void AddOnlyLock(const WaitGraph& graph, const TimeLimit& limit,
                 std::vector<Finding>& findings) {
  if (absl::c_none_of(findings, RetriesForAnUnknownThing)) return;
  const std::optional<Descriptor> file = FindOnlyLockedFile(graph, limit);
  if (!file) return;
  const Peer holder = graph.AsPeer(graph.Find(file->pid).value_or(0));
  for (Finding& finding : findings) {
    if (!RetriesForAnUnknownThing(finding) || finding.process.pid == holder.pid)
      continue;
    finding.waits.push_back(
        {Cause::kRetrying, "may want",
         absl::StrCat(Quoted(file->link), ", which ", ProcessLabel(holder),
                      " has locked")});
  }
}

}  // namespace foster
