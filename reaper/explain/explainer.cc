#include "reaper/explain/explainer.h"

#include <unistd.h>

#include <map>

#include "absl/container/flat_hash_set.h"
#include "reaper/explain/pipe_ends.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

constexpr size_t kMostPeers = 16;

// For each pipe's link text, the findings that are blocked on it.
using BlockedOnPipes = std::multimap<std::string, size_t>;

void AddAsPeer(const Process& holder, const PipeEnd& end, Finding& blocked) {
  const bool other_end =
      blocked.causes.Has(Cause::kPipeRead) ? end.writes : end.reads;
  std::vector<Peer>& peers = blocked.peers;
  if (other_end && peers.size() < kMostPeers &&
      (peers.empty() || peers.back().pid != holder.pid)) {
    peers.push_back({holder.pid, holder.comm});
  }
}

// The holder is most often in the tree, so the tree is searched first.
std::vector<pid_t> SearchOrder(const Explanation& explanation,
                               const Budget& budget) {
  std::vector<pid_t> order;
  order.reserve(explanation.findings.size());
  for (const Finding& finding : explanation.findings) {
    order.push_back(finding.process.pid);
  }
  const absl::flat_hash_set<pid_t> in_tree(order.begin(), order.end());
  const std::vector<pid_t> all = ListFirstNumbers("/proc", SIZE_MAX, budget);
  // The youngest are the likeliest of the rest.
  std::copy_if(all.rbegin(), all.rend(), std::back_inserter(order),
               [&in_tree](pid_t pid) { return !in_tree.contains(pid); });
  return order;
}

void FindPeers(const BlockedOnPipes& blocked, Budget budget,
               Explanation& explanation) {
  if (blocked.empty()) return;
  for (const pid_t pid : SearchOrder(explanation, budget)) {
    if (!budget.Allows()) return;
    const auto status = ReadStatus(pid);
    const auto holder = ReadProcess(pid);
    if (!status || !holder) continue;
    const BorrowedIdentity owner(InspectorOf(*status));
    for (const PipeEnd& end : PipeEndsOf(pid, "", budget)) {
      const auto [first, last] = blocked.equal_range(end.link);
      for (auto entry = first; entry != last; ++entry) {
        AddAsPeer(*holder, end, explanation.findings[entry->second]);
      }
    }
  }
}

void AddSignalCauses(const Process& process, const Evidence& evidence,
                     int signal, const SignalHistory* history,
                     CauseSet& causes) {
  bool reached = true;
  if (history != nullptr) {
    reached = history->Reached(process);
    // An exec drops handlers, so it also drops a signal that one had caught.
    const bool after = reached ? history->ExecedAfter(process)
                               : history->StartedAfter(process);
    causes.AddIf(after, Cause::kAfterSignal);
    causes.AddIf(!reached && !after, Cause::kNotSignalled);
    reached = reached && !after;
  }
  causes.AddIf(evidence.ignored.Has(signal), Cause::kIgnored);
  causes.AddIf(evidence.blocked.Has(signal), Cause::kBlocked);
  causes.AddIf(reached && evidence.caught.Has(signal), Cause::kCaught);
}

}  // namespace

CauseSet FindCauses(const Process& process, const Evidence& evidence,
                    int signal, const SignalHistory* history) {
  CauseSet causes;
  causes.AddIf(process.IsZombie(), Cause::kZombie);
  if (process.IsZombie()) return causes;
  if (signal != 0) AddSignalCauses(process, evidence, signal, history, causes);
  causes.AddIf(process.state == 'T' || process.state == 't', Cause::kStopped);
  causes.AddIf(evidence.uninterruptible, Cause::kUninterruptible);
  causes.AddIf(evidence.running, Cause::kBusy);
  causes.AddIf(evidence.in_wait_call, Cause::kWaitingForChild);
  causes.AddIf(evidence.reading_pipe, Cause::kPipeRead);
  causes.AddIf(evidence.writing_pipe, Cause::kPipeWrite);
  causes.AddIf(!evidence.may_signal, Cause::kNoPermission);
  return causes;
}

Explanation Explain(const Question& question) {
  const int signal = question.signal;
  const SignalHistory* history = question.history;
  const absl::Time deadline = question.deadline;
  const Budget budget(deadline, absl::Milliseconds(20));
  // The walk is the cheaper part; it must leave time for the evidence.
  const absl::Time now = Now();
  Snapshot snapshot =
      TakeSnapshot(question.roots, Budget(now + (deadline - now) / 3));
  Explanation explanation = {.signal = signal, .complete = snapshot.complete};
  BlockedOnPipes blocked;
  for (Process& process : snapshot.processes) {
    const bool about_to_be_reaped =
        process.IsZombie() && process.ppid == getpid();
    if (about_to_be_reaped || process.pid == getpid()) continue;
    if (!budget.Allows()) {
      explanation.complete = false;
      break;
    }
    const Evidence evidence = GatherEvidence(process, budget);
    if (!evidence.pipe.empty()) {
      blocked.emplace(evidence.pipe, explanation.findings.size());
    }
    const CauseSet causes = FindCauses(process, evidence, signal, history);
    // One that has just ended is not hidden from us, only gone.
    const bool unreadable =
        evidence.unreadable && ReadProcess(process.pid).has_value();
    explanation.findings.push_back(
        {std::move(process), causes, {}, unreadable});
  }
  FindPeers(blocked, budget, explanation);
  return explanation;
}

}  // namespace foster
