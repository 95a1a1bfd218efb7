#include "reaper/signal/route.h"

#include <csignal>

namespace foster {
namespace {

using How = Route::Send::How;

bool IsPlainStop(int signal) { return signal == SIGTERM || signal == SIGINT; }

// They do no work, so to end them loses nothing.
bool IsIdler(const Tree& tree) {
  return tree.process.comm == "sleep" || tree.process.comm == "tail";
}

const Tree* FirstThatHeeds(absl::Span<const Tree> trees, int signal) {
  for (const Tree& tree : trees) {
    if (tree.Heeds(signal)) return &tree;
  }
  return nullptr;
}

// NOLINTBEGIN(misc-no-recursion): ReadTree bounds the depth.
class RoutePlanner {
 public:
  RoutePlanner(const SignalOrder& order, const Recipients& had)
      : order_(order),
        had_(had),
        stops_(order.phase != Phase::kForward || IsPlainStop(order.signal)) {}

  void Begin(const Tree& top) {
    if (top.process.IsZombie()) return;
    const int signal = order_.signal;
    switch (order_.phase) {
      case Phase::kForward:
      case Phase::kFirst:
        return BeginAtLeader(top);
      case Phase::kLeftButWork:
        if (!top.Heeds(BestSignal(top)) && !IsIdler(top)) return;
        [[fallthrough]];
      case Phase::kLeftButReaders:
        if (top.reads_pipe) return;
        [[fallthrough]];
      case Phase::kLeft:
        return Stop(top, BestSignal(top));
      case Phase::kLateForTrap:
        if (top.Heeds(BestSignal(top)) || IsIdler(top))
          Stop(top, BestSignal(top));
        return;
      case Phase::kLateForLauncher:
        if (top.Heeds(signal) && !top.reads_pipe) Stop(top, signal);
        return;
      case Phase::kLastCall:
        return LastCall(top);
    }
  }

  void GoOnAfterPause(const Tree& shell, Trap trap) {
    const int signal = order_.signal;
    if (trap == Trap::kActed) return;
    if (order_.phase == Phase::kLastCall) {
      for (const Tree& child : shell.children) LastCall(child);
      return;
    }
    if (trap == Trap::kUnknown) return;
    const Tree* handler = FirstThatHeeds(shell.Command(), signal);
    if (!stops_) {
      if (handler != nullptr) Forward(*handler);
    } else if (trap == Trap::kPutOff &&
               (handler != nullptr || signal == SIGINT)) {
      StopCommand(shell, signal);
    } else {
      for (const Tree& member : shell.Command())
        route_.passed_over.push_back({member.process});
    }
  }

  Route Take() { return std::move(route_); }

 private:
  void BeginAtLeader(const Tree& leader) {
    const int signal = order_.signal;
    const bool with_group = order_.mode == KillMode::kGroup ||
                            (order_.mode == KillMode::kAuto &&
                             (!leader.disposition || IsForWholeGroup(signal)));
    // A base image's STOPSIGNAL may not fit the command that runs in it.
    const bool passes_leader = order_.may_use_term && !IsPlainStop(signal) &&
                               leader.Disregards(signal);
    if (passes_leader) {
      Stop(leader, SignalThatActs(leader, signal));
    } else if (order_.mode == KillMode::kLeader) {
      Send(leader, signal);
    } else if (!stops_ && !IsForWholeGroup(signal)) {
      Forward(leader);
    } else if (!with_group) {
      Stop(leader, signal);
    }
    if (!with_group) return;
    // The rule is left with those who need TERM, or are outside the group.
    std::erase_if(route_.sends, [&](const Route::Send& send) {
      return send.signal == signal &&
             (send.to == &leader ||
              send.to->process.pgid == leader.process.pid);
    });
    route_.sends.insert(route_.sends.begin(),
                        {&leader, signal, How::kWithGroup});
  }

  void Stop(const Tree& tree, int signal) {
    if (had_.Reached(tree.process)) return;
    if (tree.HasTrap(signal)) return SendToTrap(tree, signal);
    Send(tree, signal);
    if (tree.IsWrapper(signal)) StopCommand(tree, signal);
  }

  void StopCommand(const Tree& wrapper, int signal) {
    const absl::Span<const Tree> members = wrapper.Command();
    if (members.empty()) return;
    const Tree* handler = FirstThatHeeds(members, signal);
    const Tree& command = handler != nullptr ? *handler : members[0];
    Stop(command, SignalThatActs(command, signal));
    // A wrapper that lives on may be waiting for its older children too.
    const bool deaf = wrapper.Disregards(signal);
    if (!deaf && !(wrapper.HasTrap(signal) && handler != nullptr)) return;
    for (const Tree* older = wrapper.children.data(); older != &command;
         ++older) {
      if (deaf && !IsPlainStop(signal) && older->Heeds(signal)) {
        Stop(*older, signal);
      } else {
        route_.passed_over.push_back({older->process, command.process});
      }
    }
  }

  void Forward(const Tree& tree) {
    const int signal = order_.signal;
    if (!tree.IsWrapper(signal)) return Send(tree, signal);
    if (tree.HasTrap(signal)) return SendToTrap(tree, signal);
    // These two are some servers' stop signal, so all who handle them get them.
    const bool to_all = signal == SIGQUIT || signal == SIGWINCH;
    bool passed_by = false;
    for (size_t left = tree.children.size(); left > 0;) {
      const Tree& child = tree.children[--left];
      if (!child.Heeds(signal)) continue;
      Forward(child);
      passed_by = true;
      if (!to_all) break;
    }
    if (passed_by) return;
    Send(tree, signal);
    if (tree.is_shell && signal != SIGWINCH && !tree.children.empty())
      Forward(tree.Command()[0]);
  }

  void LastCall(const Tree& tree) {
    const Recipients::Entry* entry = had_.Find(tree.process);
    if (entry != nullptr && entry->trusted) return;
    const int signal = BestSignal(tree);
    if (!had_.Reached(tree.process)) {
      if (tree.HasTrap(signal)) return SendToTrap(tree, signal);
      Send(tree, signal);
    }
    if (!tree.IsWrapper(signal)) return;
    for (const Tree& child : tree.children) LastCall(child);
  }

  int BestSignal(const Tree& tree) const {
    const bool cannot_heed = tree.disposition && !tree.Heeds(order_.signal);
    return order_.may_use_term && cannot_heed ? SIGTERM : order_.signal;
  }

  // bash ends a script only if its command dies of the INT that it got itself,
  // so here TERM replaces only a signal that would do nothing.
  int SignalThatActs(const Tree& tree, int signal) const {
    return order_.may_use_term && tree.Disregards(signal) && !tree.Heeds(signal)
               ? SIGTERM
               : signal;
  }

  void SendToTrap(const Tree& shell, int signal) {
    Send(shell, signal, shell.children.empty() ? How::kAlone : How::kWithPause);
  }

  void Send(const Tree& tree, int signal, How how = How::kAlone) {
    route_.sends.push_back({&tree, signal, how});
  }

  const SignalOrder& order_;
  const Recipients& had_;
  const bool stops_;
  Route route_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

bool IsForWholeGroup(int signal) {
  return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU ||
         signal == SIGSTOP || signal == SIGCONT || signal == SIGKILL;
}

bool NeedsTree(const SignalOrder& order) {
  if (IsForWholeGroup(order.signal)) return false;
  if (order.mode == KillMode::kAuto) return true;
  if (IsPlainStop(order.signal)) return false;
  return order.phase == Phase::kForward ? order.mode == KillMode::kGroup
                                        : order.may_use_term;
}

Route PlanRoute(const Tree& tree, const SignalOrder& order,
                const Recipients& had) {
  RoutePlanner planner(order, had);
  planner.Begin(tree);
  return planner.Take();
}

Route PlanAfterPause(const Tree& shell, Trap trap, const SignalOrder& order,
                     const Recipients& had) {
  RoutePlanner planner(order, had);
  planner.GoOnAfterPause(shell, trap);
  return planner.Take();
}

}  // namespace foster
