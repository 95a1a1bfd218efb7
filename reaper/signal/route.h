// Who gets a signal. It goes down a job as if every wrapper had used `exec`, by
// the rule in docs/stopping.md. Pure.
#pragma once

#include <vector>

#include "config/settings.h"
#include "reaper/signal/recipients.h"
#include "reaper/signal/tree.h"

namespace foster {

// How far a step has come.
enum class Stage { kEarly, kLate, kLastCall };

// Why the signal comes to the top of this tree now.
enum class Phase {
  kForward,  // It is only passed on.
  kFirst,    // A step begins, and this is the leader.
  // The leader and all who had the signal are gone.
  kLeftButWork,  // Not yet for those who would die of it, nor for readers.
  kLeftButReaders,
  kLeft,
  // The late pass, for those whom a trap or a launcher has passed over.
  kLateForTrap,
  kLateForLauncher,
  kLastCall,
};

struct SignalOrder {
  int signal = 0;
  Phase phase = Phase::kFirst;
  KillMode mode = KillMode::kAuto;  // Any other is only for the leader's tree.
  // Whether one that cannot heed the signal gets TERM in its place.
  bool may_use_term = false;
};

struct Route {
  struct Send {
    enum class How {
      kAlone,
      kWithPause,  // To a shell with a trap, while its children are held.
      kWithGroup,
    };
    const Tree* to = nullptr;
    int signal = 0;
    How how = How::kAlone;
  };
  // For the late pass, but only if `after`, where it is set, has ended by then.
  struct PassedOver {
    Process process;
    std::optional<Process> after;
  };

  std::vector<Send> sends;  // In order.
  std::vector<PassedOver> passed_over;
};

// The signals of job control, and KILL, go to a group as a terminal's do.
bool IsForWholeGroup(int signal);

// False if the route is the same for a tree of which only the pid is known.
bool NeedsTree(const SignalOrder& order);

// The result points into `tree`.
Route PlanRoute(const Tree& tree, const SignalOrder& order,
                const Recipients& had);

// What a shell did with its signal while its children were held.
enum class Trap {
  kActed,
  kWrote,   // It may have told its command to stop.
  kPutOff,  // It waits for a foreground command, or did nothing.
  kUnknown,
};

// The rest of the route, below a shell that got `order.signal` with a pause.
Route PlanAfterPause(const Tree& shell, Trap trap, const SignalOrder& order,
                     const Recipients& had);

}  // namespace foster
