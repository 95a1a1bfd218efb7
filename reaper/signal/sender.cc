#include "reaper/signal/sender.h"

#include <csignal>

#include "absl/algorithm/container.h"

namespace foster {
namespace {

constexpr int kFirstQueuedSignal = 32;

Recipients::Entry EntryFor(const Tree& tree, int signal) {
  Recipients::Entry entry = {.process = tree.process};
  if (tree.disposition) {
    entry.heeded = !tree.Disregards(signal);
    entry.trusted = !tree.IsWrapper(signal);
  }
  return entry;
}

}  // namespace

Route Sender::Plan(const Tree& tree, SignalOrder order, const Recipients& had) {
  Route route = PlanRoute(tree, order, had);
  const auto goes_below = [&tree](const Route::Send& send) {
    return send.to != &tree || send.how == Route::Send::How::kWithPause;
  };
  if (absl::c_none_of(route.sends, goes_below) || table_.CanKillDescendants())
    return route;
  // Without pidfds, only a group leads safely past a child.
  if (order.mode == KillMode::kAuto) order.mode = KillMode::kGroup;
  route = PlanRoute(tree, order, had);
  std::erase_if(route.sends,
                [&tree](const Route::Send& send) { return send.to != &tree; });
  for (Route::Send& send : route.sends) {
    if (goes_below(send)) send.how = Route::Send::How::kAlone;
  }
  return route;
}

void Sender::Send(const Route& route, const Tree& tree, Top top,
                  SignalOrder order, Delivery& delivery) {
  for (const Route::Send& send : route.sends) {
    const bool is_child = send.to == &tree && top == Top::kChild;
    switch (send.how) {
      case Route::Send::How::kAlone:
        SendAlone(send, is_child, order.phase != Phase::kForward, delivery);
        break;
      case Route::Send::How::kWithGroup:
        SendToGroup(tree, delivery);
        break;
      case Route::Send::How::kWithPause:
        order.signal = send.signal;
        pause_.Begin(*send.to, is_child, order);
        paused_ = &delivery;
        delivery.had.Add(EntryFor(*send.to, send.signal));
        break;
    }
  }
  delivery.passed_over.insert(delivery.passed_over.end(),
                              route.passed_over.begin(),
                              route.passed_over.end());
}

void Sender::SendAlone(const Route::Send& send, bool is_child, bool wakes,
                       Delivery& delivery) {
  const Process& process = send.to->process;
  const auto kill = [&](int signal) {
    const int error = table_.KillProcess(process, is_child, signal);
    was_denied_ |= error == EPERM;
    return error == 0;
  };
  if (!kill(send.signal)) return;
  // A stopped process cannot act on the signal.
  if (wakes && send.signal != SIGCONT) kill(SIGCONT);
  Recipients::Entry entry = EntryFor(*send.to, send.signal);
  entry.is_child = is_child;
  if (process.comm.empty()) entry.process.start_ticks = table_.Ticks();
  if (!wakes && !is_child && entry.trusted && entry.heeded == true)
    delivery.servers.push_back(process);
  delivery.had.Add(std::move(entry));
}

void Sender::SendToGroup(const Tree& leader, Delivery& delivery) {
  const pid_t group = leader.process.pid;
  const int signal = delivery.order.signal;
  const bool is_step = delivery.order.phase != Phase::kForward;
  const bool to_everybody = is_step && ReachesOnlyEverybody();
  if (is_step && !to_everybody) {
    NoteGroup(group, delivery);
  } else {
    delivery.had.SetWholeGroup(to_everybody ? -1 : group);
  }
  // A leader that has not made its group yet, or has left it, is not in it.
  if (!to_everybody && table_.GroupOf(group) != group)
    SendAlone({&leader, signal}, true, is_step, delivery);
  const pid_t target = to_everybody ? -1 : -group;
  if (Kill(target, signal) && is_step && signal != SIGCONT)
    table_.Kill(target, SIGCONT);
}

// The kernel does not say whom a signal to a group has reached.
void Sender::NoteGroup(pid_t group, Delivery& delivery) {
  const std::optional<std::vector<pid_t>> members = table_.MembersOf(group);
  delivery.had.SetWholeGroup(members ? 0 : group);
  if (!members) return;
  const uint64_t ticks = table_.Ticks();
  const int signal = delivery.order.signal;
  // One that the signal does nothing to is left out, so that it can get TERM.
  size_t looks = delivery.order.may_use_term ? kSmallJob : 0;
  for (const pid_t pid : *members) {
    Recipients::Entry entry = {.process = {.pid = pid, .start_ticks = ticks}};
    // An explanation tells from this whether a trap has run `exec` since.
    if (pid == group) entry.process = table_.Read(pid).value_or(entry.process);
    if (looks > 0) {
      --looks;
      const Tree member = {table_.Read(pid).value_or(entry.process),
                           table_.ReadDisposition(pid)};
      if (member.Disregards(signal) &&
          !table_.ReadConduct(member.process, *member.disposition)
               .waits_for_signal) {
        continue;
      }
      entry.heeded = true;
    }
    delivery.had.Add(std::move(entry));
  }
}

bool Sender::Kill(pid_t target, int signal) {
  const int error = table_.Kill(target, signal);
  was_denied_ |= error == EPERM;
  return error == 0;
}

void Sender::PollPause(absl::Time now) {
  if (!pausing()) return;
  for (const TrapPause::Result& result : pause_.Poll(now))
    GoOnBelow(result, *paused_);
  if (!pausing()) pause_.End();
}

void Sender::GoOnBelow(const TrapPause::Result& result, Delivery& delivery) {
  const Tree& shell = result.shell;
  for (size_t at = 0; at < result.passed_on.size(); ++at) {
    const Tree& child = shell.children[at];
    const int signal = result.passed_on[at];
    // If a trap turns another signal into the step's, that step takes it down.
    if (signal == 0 || (signal == delivery.signal_of_step &&
                        signal != delivery.order.signal)) {
      continue;
    }
    // A held shell has not acted on it yet, and a second copy merges with it.
    if (child.is_shell && signal != SIGCONT && signal < kFirstQueuedSignal) {
      const bool same = signal == result.order.signal &&
                        result.order.phase != Phase::kForward;
      const SignalOrder order = {
          .signal = signal,
          .phase = same ? Phase::kFirst : Phase::kForward,
          .may_use_term = same && result.order.may_use_term};
      Send(PlanRoute(child, order, delivery.had), child, Top::kDescendant,
           order, delivery);
    }
    if (!delivery.had.Reached(child.process))
      delivery.had.Add(EntryFor(child, signal));
  }
  if (result.trap == Trap::kActed) {
    delivery.had.Add(
        {.process = shell.process, .heeded = true, .trusted = true});
  }
  Send(PlanAfterPause(shell, result.trap, result.order, delivery.had), shell,
       Top::kDescendant, result.order, delivery);
}

}  // namespace foster
