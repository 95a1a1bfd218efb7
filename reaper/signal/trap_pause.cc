#include "reaper/signal/trap_pause.h"

#include <csignal>

#include "absl/algorithm/container.h"

namespace foster {
namespace {

bool IsStopped(const Process& process) {
  return process.state == 'T' || process.state == 't';
}

}  // namespace

void TrapPause::Begin(const Tree& shell, bool is_child,
                      const SignalOrder& order) {
  Trial trial = {{shell, order}, Now() + kLongest, is_child};
  for (const Tree& child : shell.children) {
    // If the shell exits, the kernel sends HUP to a stopped child in another
    // group. One that is stopped already must not be continued.
    const bool held = child.process.pgid == shell.process.pgid &&
                      !IsStopped(child.process) &&
                      table_.KillDescendant(child.process, SIGSTOP) == 0;
    trial.held.push_back(held);
    if (held) held_.push_back(child.process);
  }
  trials_.push_back(std::move(trial));
}

void TrapPause::Forget(pid_t pid) {
  for (Trial& trial : trials_) {
    if (trial.result.shell.process.pid == pid) trial.is_child = false;
  }
}

std::vector<TrapPause::Result> TrapPause::Poll(absl::Time now) {
  std::vector<Result> results;
  trials_.remove_if([&](Trial& trial) {
    if (!trial.sent) {
      if (!AllAreStill(trial) && now < trial.deadline) return false;
      NoteAndSend(trial);
      trial.deadline = now + kLongest;
    }
    const bool settled = HasSettled(trial);
    if (!settled && now < trial.deadline) return false;
    Judge(trial, settled);
    results.push_back(std::move(trial.result));
    return true;
  });
  return results;
}

void TrapPause::End() {
  for (Trial& trial : trials_) {
    if (!trial.sent) SendToShell(trial);
  }
  trials_.clear();
  for (const Process& child : std::exchange(held_, {})) {
    // Without a handle, as when descriptors have run out, CONT goes by number.
    // A held child cannot have given that up unless it was killed.
    const int error = table_.KillDescendant(child, SIGCONT);
    if (error != 0 && table_.GroupOf(child.pid) == child.pgid)
      table_.Kill(child.pid, SIGCONT);
  }
}

bool TrapPause::AllAreStill(const Trial& trial) {
  for (size_t at = 0; at < trial.held.size(); ++at) {
    if (!trial.held[at]) continue;
    const auto child =
        table_.ReadAgain(trial.result.shell.children[at].process);
    if (child && !IsStopped(*child)) return false;
  }
  return true;
}

void TrapPause::NoteAndSend(Trial& trial) {
  const Tree& shell = trial.result.shell;
  for (const Tree& child : shell.children) {
    trial.before.push_back(
        {table_.ReadAgain(child.process).value_or(child.process),
         table_.ReadDisposition(child.process.pid)});
  }
  trial.child_pids = table_.ChildrenOf(shell.process);
  trial.faults_of_reaped =
      table_.ReadAgain(shell.process).value_or(Process()).faults_of_reaped;
  trial.writes = table_.CountWrites(shell.process.pid,
                                    shell.disposition.value_or(Disposition()));
  SendToShell(trial);
}

void TrapPause::SendToShell(Trial& trial) {
  const Process& shell = trial.result.shell.process;
  trial.sent = true;
  table_.KillProcess(shell, trial.is_child, trial.result.order.signal);
  const bool is_held = absl::c_any_of(
      held_, [&shell](const Process& one) { return one.pid == shell.pid; });
  if (is_held || trial.result.order.phase != Phase::kForward)
    table_.KillProcess(shell, trial.is_child, SIGCONT);
}

// Whether it has taken the signal, and is asleep again with no new child.
bool TrapPause::HasSettled(const Trial& trial) {
  const Process& shell = trial.result.shell.process;
  const std::optional<Disposition> now = table_.ReadDisposition(shell.pid);
  const std::optional<Process> first = table_.ReadAgain(shell);
  if (!first || !now) return true;
  if (first->state != 'S' || now->queued.Has(trial.result.order.signal))
    return false;
  const std::vector<pid_t> children = table_.ChildrenOf(shell);
  if (!children.empty() &&
      !absl::c_linear_search(trial.child_pids, children.back())) {
    return false;
  }
  const std::optional<Process> again = table_.ReadAgain(shell);
  return !again || again->state == 'S';
}

void TrapPause::Judge(Trial& trial, bool settled) {
  Result& result = trial.result;
  const Tree& shell = result.shell;
  for (size_t at = 0; at < trial.held.size(); ++at)
    result.passed_on.push_back(trial.held[at] ? SignalPassedOn(trial.before[at])
                                              : 0);
  const std::optional<Process> now = table_.ReadAgain(shell.process);
  if (!now || !settled || now->faults_of_reaped != trial.faults_of_reaped ||
      absl::c_any_of(result.passed_on, [](int one) { return one != 0; }) ||
      table_.ChildrenOf(shell.process) != trial.child_pids) {
    result.trap = Trap::kActed;
  } else if (HoldsCommand(trial)) {
    const std::string writes = table_.CountWrites(
        shell.process.pid, shell.disposition.value_or(Disposition()));
    result.trap = writes == trial.writes ? Trap::kPutOff : Trap::kWrote;
  }
}

int TrapPause::SignalPassedOn(const Tree& before) {
  const std::optional<Disposition> now =
      table_.ReadDisposition(before.process.pid);
  const std::optional<Process> process = table_.ReadAgain(before.process);
  if (!now || !process || !before.disposition) return 0;
  for (int signal = 1; signal <= kLastSignal; ++signal) {
    if (signal != SIGCHLD && now->queued.Has(signal) &&
        !before.disposition->queued.Has(signal)) {
      return signal;
    }
  }
  // zsh's `kill` adds a CONT, so the child has taken the signal already.
  return IsStopped(before.process) && !IsStopped(*process) ? SIGCONT : 0;
}

// If not, the shell may have signalled its command unseen, or begun another.
bool TrapPause::HoldsCommand(const Trial& trial) {
  const Tree& shell = trial.result.shell;
  if (trial.child_pids.empty() ||
      trial.child_pids.back() != shell.children.back().process.pid) {
    return false;
  }
  const size_t first = shell.children.size() - shell.Command().size();
  for (size_t at = first; at < trial.held.size(); ++at) {
    if (!trial.held[at] || !IsStopped(trial.before[at].process)) return false;
  }
  return true;
}

}  // namespace foster
