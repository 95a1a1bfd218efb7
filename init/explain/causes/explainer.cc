#include <unistd.h>

#include <csignal>

#include "init/explain/causes/explanation.h"
#include "init/explain/causes/wait_graph.h"
#include "init/explain/causes/waits.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"
#include "reaper/proc/process_tree.h"

namespace foster {
namespace {

bool Ignores(const Sample& sample, int signal) {
  Disposition disposition = sample.status;
  if (sample.threads.empty() ||
      sample.threads[0].activity() == Activity::kSignal)
    disposition.blocked.Add(signal);
  return disposition.Disregards(signal);
}

void AddSignalCauses(const Process& process, const Sample& sample, int signal,
                     const Recipients* history, CauseSet& causes) {
  const TaskStatus& status = sample.status;
  const bool ignores = Ignores(sample, signal);
  bool reached = true;
  // foster does not send a signal that would be ignored.
  if (history != nullptr && !ignores) {
    reached = history->Reached(process);
    // An exec drops handlers, so it also drops a signal that one had caught.
    const bool after = reached ? history->ExecedAfter(process)
                               : history->StartedAfter(process);
    causes.AddIf(after, Cause::kAfterSignal);
    causes.AddIf(!reached && !after, Cause::kNotSignalled);
    reached = reached && !after;
  }
  causes.AddIf(ignores, Cause::kIgnored);
  causes.AddIf(status.blocked.Has(signal), Cause::kBlocked);
  const bool pending = status.queued.Has(signal);
  causes.AddIf(pending && !status.blocked.Has(signal), Cause::kPending);
  causes.AddIf(reached && !pending && status.caught.Has(signal),
               Cause::kCaught);
}

// One explanation in the making.
class Inquiry {
 public:
  explicit Inquiry(const Question& question) : question_(question) {
    explanation_.signal = question.signal;
    explanation_.kill_mode = question.kill_mode;
  }

  Explanation Run() && {
    GatherProcesses();
    SampleRestlessThreads();
    const WaitGraph graph(explanation_);
    NameCauses(graph);
    const bool saw_all_holders = FindHolders(Share(75), findings());
    for (size_t node = 0; node < graph.size(); ++node) {
      Finding& finding = findings()[node];
      for (const Wait& wait : finding.waits)
        finding.causes.AddIf(!wait.of_side_thread, wait.cause);
      if (finding.runtime == Runtime::kShell) {
        AddShellRetries(graph, node, samples_[node].status.sleeps, finding);
      }
    }
    JudgeUnsignalled(graph);
    if (saw_all_holders && explanation_.complete) MarkDeadlocks();
    return std::move(explanation_);
  }

 private:
  std::vector<Finding>& findings() { return explanation_.findings; }

  // Each stage gets a part of the time that is left, so that none can starve
  // the next.
  TimeLimit Share(int percent) const {
    const absl::Time now = Now();
    return TimeLimit(now + (question_.deadline - now) / 100 * percent);
  }

  void GatherProcesses() {
    Snapshot snapshot = TakeSnapshot(question_.roots, Share(25));
    explanation_.complete = snapshot.complete;
    const TimeLimit limit = Share(50);
    for (const Process& process : snapshot.processes) {
      // An engine is about to reap its own dead children.
      const bool is_as_good_as_gone =
          question_.kill_mode && process.IsZombie() &&
          process.ppid == snapshot.processes[0].ppid;
      if (is_as_good_as_gone || IsExplainer(process)) continue;
      if (!limit.Allows()) {
        explanation_.complete = false;
        return;
      }
      samples_.push_back(TakeSample(process, question_.engine, limit));
      findings().push_back({.process = process, .title = ReadTitle(process)});
    }
  }

  // One sample can catch a blocked process just as a timer wakes it.
  void SampleRestlessThreads() {
    constexpr int kMostPauses = 5;
    const timespec pause = absl::ToTimespec(
        std::clamp((question_.deadline - Now()) / (3 * kMostPauses),
                   absl::ZeroDuration(), absl::Milliseconds(10)));
    const TimeLimit limit = Share(50);
    for (int pauses = 0;; ++pauses) {
      bool restless = false;
      for (Sample& sample : samples_) {
        restless |= SampleAgain(sample, question_.engine, limit);
      }
      if (!restless || pauses == kMostPauses) return;
      nanosleep(&pause, nullptr);
    }
  }

  void NameCauses(const WaitGraph& graph) {
    Sources sources = {question_.engine, Share(75)};
    for (size_t node = 0; node < samples_.size(); ++node) {
      const Sample& sample = samples_[node];
      Finding& finding = findings()[node];
      Process& process = finding.process;
      if (!sample.threads.empty() && sample.threads[0].state != '?') {
        process.state = sample.threads[0].state;
        finding.channel = sample.threads[0].channel;
        finding.activity = sample.threads[0].activity();
      }
      finding.causes =
          FindCauses(process, sample, question_.signal, question_.history);
      finding.like_background_job = sample.status.ignored.Has(SIGINT) &&
                                    sample.status.ignored.Has(SIGQUIT);
      if (process.IsZombie() || sample.status.dumps_core) continue;
      if (!sources.limit.Allows()) {
        explanation_.complete = false;
        continue;
      }
      const AsOwner owner(sample.status);
      finding.denial = DenialOf(process.pid, sample);
      finding.unreadable =
          finding.denial != Denial::kNone && finding.channel.empty();
      Subject subject = {graph, node, finding, sample, sources};
      ReadWaits(subject);
    }
  }

  Denial DenialOf(pid_t pid, const Sample& sample) const {
    if (!sample.threads.empty() && !sample.threads[0].call_is_denied) {
      return Denial::kNone;
    }
    // One that has just ended is not hidden from us, only gone.
    if (const auto now = ReadProcess(pid); !now || now->IsZombie())
      return Denial::kNone;
    // Yama leaves the links readable. An init is an ancestor already, so what
    // is denied to it is denied to all who lack the capability.
    if (!ReadLink(ProcPath(pid, "exe")).empty()) {
      return question_.kill_mode ? Denial::kNoCapability : Denial::kYama;
    }
    return geteuid() == 0 ? Denial::kNoCapability : Denial::kOtherUser;
  }

  void JudgeUnsignalled(const WaitGraph& graph) {
    for (size_t node = 0; node < graph.size(); ++node) {
      const std::optional<size_t> above = graph.parent(node);
      const bool ignores = graph[node].causes.Has(Cause::kIgnored);
      if (!above || !(ignores || graph[node].causes.Has(Cause::kNotSignalled)))
        continue;
      const Finding& parent = graph[*above];
      Finding& child = findings()[node];
      // Start times are too coarse to show this of a trap's first command.
      if (!ignores && question_.kill_mode == KillMode::kGroup &&
          child.process.pgid == parent.process.pgid &&
          !parent.causes.Has(Cause::kNotSignalled)) {
        child.causes.Remove(Cause::kNotSignalled);
        child.causes.Add(Cause::kAfterSignal);
        continue;
      }
      // A shell's trap seldom passes a signal on, and a child with no handler
      // would have died of it.
      child.may_have_been_relayed =
          parent.runtime != Runtime::kShell &&
          (parent.causes.Has(Cause::kCaught) || parent.may_have_been_relayed) &&
          (ignores || samples_[node].status.caught.Has(question_.signal));
    }
  }

  // The processes were read one after the other, so two that pass messages to
  // and fro can look stuck. A cycle counts only if none of it runs meanwhile.
  void MarkDeadlocks() {
    const TimeLimit limit = Share(50);
    const std::vector<size_t> suspects = FindDeadlocked(explanation_);
    std::vector<uint64_t> sleeps;
    for (const size_t node : suspects) {
      if (!limit.Allows()) return;
      sleeps.push_back(
          CountSleeps(samples_[node], question_.engine).value_or(0));
    }
    for (size_t i = 0; i < suspects.size(); ++i) {
      if (!limit.Allows()) return;
      findings()[suspects[i]].only_peers_wake_it =
          CountSleeps(samples_[suspects[i]], question_.engine) == sleeps[i];
    }
    if (suspects.empty()) return;
    for (const size_t node : FindDeadlocked(explanation_)) {
      findings()[node].causes.Add(Cause::kDeadlock);
    }
  }

  const Question& question_;
  Explanation explanation_;
  std::vector<Sample> samples_;  // One for each finding.
};

}  // namespace

CauseSet FindCauses(const Process& process, const Sample& sample, int signal,
                    const Recipients* history) {
  CauseSet causes;
  causes.AddIf(process.IsZombie(), Cause::kZombie);
  if (process.IsZombie()) return causes;
  // The kernel has taken it over, so its state and its masks say nothing.
  if (sample.status.dumps_core) return CauseSet::Of(Cause::kDumpingCore);
  if (signal != 0) AddSignalCauses(process, sample, signal, history, causes);
  causes.AddIf(process.state == 'T' || process.state == 't', Cause::kStopped);
  for (const Thread& thread : sample.threads) {
    causes.AddIf(thread.state == 'D', Cause::kUninterruptible);
    // On a loaded machine, a runtime's timer thread can queue for many samples.
    causes.AddIf(
        thread.state == 'R' && (thread.has_worked || thread.id == process.pid),
        thread.is_starved ? Cause::kStarved : Cause::kBusy);
  }
  if (causes.Has(Cause::kBusy)) causes.Remove(Cause::kStarved);
  causes.AddIf(!sample.may_signal, Cause::kNoPermission);
  return causes;
}

Explanation Explain(const Question& question) {
  constexpr int kMostLooks = 4;
  const absl::Time start = Now();
  for (int looks = 1;; ++looks) {
    Explanation explanation = Inquiry(question).Run();
    const bool has_time = question.deadline - Now() > 4 * (Now() - start);
    if (looks == kMostLooks || !has_time || !explanation.complete ||
        !CaughtAShellBetweenCommands(explanation)) {
      return explanation;
    }
  }
}

}  // namespace foster
