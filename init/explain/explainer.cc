#include "init/explain/explainer.h"

#include <unistd.h>

#include "init/explain/deadlock.h"
#include "init/explain/holders.h"
#include "init/explain/wait_graph.h"
#include "init/explain/waits.h"
#include "reaper/os/clock.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

void AddSignalCauses(const Process& process, const ProcessStatus& status,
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
  causes.AddIf(status.ignored.Has(signal), Cause::kIgnored);
  causes.AddIf(status.blocked.Has(signal), Cause::kBlocked);
  const bool pending = status.pending.Has(signal);
  causes.AddIf(pending && !status.blocked.Has(signal), Cause::kPending);
  causes.AddIf(reached && !pending && status.caught.Has(signal),
               Cause::kCaught);
}

// One explanation in the making. Each stage gets a share of the time that is
// left, so that none can starve the next.
class Inquiry {
 public:
  explicit Inquiry(const Question& question) : question_(question) {
    explanation_.signal = question.signal;
    explanation_.kill_mode = question.kill_mode;
  }

  Explanation Run() && {
    GatherProcesses();
    SampleRestlessThreads();
    NameCauses();
    MarkRelayed();
    const bool saw_all_holders =
        FindHolders(kFullDepth, Share(90, TimeLimit::kLeastWork), findings());
    if (saw_all_holders && explanation_.complete) MarkDeadlocks();
    return std::move(explanation_);
  }

 private:
  static constexpr absl::Duration kLeastReading = absl::Milliseconds(10);

  std::vector<Finding>& findings() { return explanation_.findings; }

  TimeLimit Share(int percent, absl::Duration least_work) const {
    const absl::Time now = Now();
    return TimeLimit(now + (question_.deadline - now) / 100 * percent,
                     least_work);
  }

  void GatherProcesses() {
    Snapshot snapshot =
        TakeSnapshot(question_.roots, Share(25, TimeLimit::kLeastWork));
    explanation_.complete = snapshot.complete;
    const TimeLimit limit = Share(50, kLeastReading);
    const pid_t self = getpid();
    for (Process& process : snapshot.processes) {
      const bool about_to_be_reaped =
          process.IsZombie() && process.ppid == self;
      if (about_to_be_reaped || process.pid == self) continue;
      if (!limit.Allows()) {
        explanation_.complete = false;
        return;
      }
      evidence_.push_back(GatherEvidence(process, kFullDepth, limit));
      findings().emplace_back().process = std::move(process);
    }
  }

  // One sample can catch a blocked process just as a timer wakes it.
  void SampleRestlessThreads() {
    const Depth& depth = kFullDepth;
    const TimeLimit limit = Share(25, absl::Milliseconds(2));
    for (int round = 0;; ++round) {
      bool restless = false;
      for (Evidence& evidence : evidence_)
        restless |= SampleAgain(evidence, limit);
      if (!restless || round == depth.further_samples ||
          Now() + 2 * depth.between_samples > question_.deadline) {
        return;
      }
      const timespec pause = absl::ToTimespec(depth.between_samples);
      nanosleep(&pause, nullptr);
    }
  }

  void NameCauses() {
    const TimeLimit limit = Share(50, kLeastReading);
    SocketTable sockets(limit);
    for (size_t node = 0; node < evidence_.size(); ++node) {
      const Evidence& evidence = evidence_[node];
      Finding& finding = findings()[node];
      Process& process = finding.process;
      if (!evidence.threads.empty() && evidence.threads[0].state != '?') {
        process.state = evidence.threads[0].state;
        if (evidence.threads[0].channel != "0")
          finding.channel = evidence.threads[0].channel;
      }
      finding.causes =
          FindCauses(process, evidence, question_.signal, question_.history);
      finding.like_background_job = evidence.status.ignored.Has(SIGINT) &&
                                    evidence.status.ignored.Has(SIGQUIT);
      if (process.IsZombie() || !limit.Allows()) continue;
      // One that has just ended is not hidden from us, only gone.
      finding.unreadable =
          (evidence.threads.empty() || evidence.threads[0].unreadable) &&
          ReadProcess(process.pid);
      Subject subject(finding, kFullDepth, limit, sockets);
      ReadWaits(evidence, subject);
      for (const Wait& wait : finding.waits) finding.causes.Add(wait.cause);
    }
    explanation_.complete &= limit.Allows();
  }

  // A shell's trap seldom passes a signal on, and a child that neither catches
  // nor ignores it would have died of it.
  void MarkRelayed() {
    const WaitGraph graph(explanation_);
    for (size_t node = 0; node < graph.size(); ++node) {
      const std::optional<size_t> above = graph.parent(node);
      if (!above || !graph[node].causes.Has(Cause::kNotSignalled)) continue;
      const Finding& parent = graph[*above];
      const ProcessStatus& status = evidence_[node].status;
      findings()[node].may_have_been_relayed =
          parent.runtime != Runtime::kShell &&
          (parent.causes.Has(Cause::kCaught) || parent.may_have_been_relayed) &&
          (status.caught.Has(question_.signal) ||
           status.ignored.Has(question_.signal));
    }
  }

  // The processes were read one after the other, so two that pass messages to
  // and fro can look stuck. A cycle counts only if none of it runs meanwhile.
  void MarkDeadlocks() {
    const TimeLimit limit = Share(100, absl::Milliseconds(2));
    const std::vector<size_t> suspects = FindDeadlocked(explanation_);
    std::vector<uint64_t> sleeps;
    for (const size_t node : suspects) {
      if (!limit.Allows()) return;
      sleeps.push_back(CountSleeps(evidence_[node]).value_or(0));
    }
    for (size_t i = 0; i < suspects.size(); ++i) {
      if (!limit.Allows()) return;
      findings()[suspects[i]].only_peers_wake_it =
          CountSleeps(evidence_[suspects[i]]) == sleeps[i];
    }
    if (suspects.empty()) return;
    for (const size_t node : FindDeadlocked(explanation_)) {
      findings()[node].causes.Add(Cause::kDeadlock);
    }
  }

  const Question& question_;
  Explanation explanation_;
  std::vector<Evidence> evidence_;  // One for each finding.
};

}  // namespace

CauseSet FindCauses(const Process& process, const Evidence& evidence,
                    int signal, const SignalHistory* history) {
  CauseSet causes;
  causes.AddIf(process.IsZombie(), Cause::kZombie);
  if (process.IsZombie()) return causes;
  if (signal != 0)
    AddSignalCauses(process, evidence.status, signal, history, causes);
  causes.AddIf(process.state == 'T' || process.state == 't', Cause::kStopped);
  for (const Thread& thread : evidence.threads) {
    causes.AddIf(thread.state == 'D', Cause::kUninterruptible);
    // On a loaded machine, a runtime's timer thread can queue for many samples.
    causes.AddIf(
        thread.state == 'R' && (thread.has_worked || thread.id == process.pid),
        Cause::kBusy);
  }
  causes.AddIf(!evidence.may_signal, Cause::kNoPermission);
  return causes;
}

Explanation Explain(const Question& question) {
  return Inquiry(question).Run();
}

}  // namespace foster
