// Signals a shell that has a trap while its children are held still, and sees
// what it does. /proc cannot tell `trap ...; server`, where the trap is put
// off, from `trap ...; server & wait`, where it runs at once.
#pragma once

#include <list>
#include <vector>

#include "absl/time/time.h"
#include "reaper/signal/route.h"

namespace foster {

class TrapPause {
 public:
  // How long the children may take to stop, and then the shell to settle.
  static constexpr absl::Duration kLongest = absl::Milliseconds(100);

  struct Result {
    Tree shell;
    SignalOrder order;
    Trap trap = Trap::kUnknown;
    // For each child, the signal that the shell has sent it: 0 for none, and
    // CONT if it is only known that there was one.
    std::vector<int> passed_on;
  };

  // `table` must outlive this.
  explicit TrapPause(ProcessTable& table) : table_(table) {}
  TrapPause(const TrapPause&) = delete;
  TrapPause& operator=(const TrapPause&) = delete;
  ~TrapPause() { End(); }

  // Stops the shell's children. Poll then sends it `order.signal`.
  void Begin(const Tree& shell, bool is_child, const SignalOrder& order);
  // The child has been reaped.
  void Forget(pid_t pid);
  // Returns the shells that have been judged. Their children stay held, so that
  // one which is a shell too can be dealt with before it runs.
  std::vector<Result> Poll(absl::Time now);
  // Sends the signals that are still owed, and continues every child.
  void End();

  bool watching() const { return !trials_.empty(); }

 private:
  struct Trial {
    Result result;
    absl::Time deadline;
    bool is_child = false;
    std::vector<bool> held;  // For each child.
    bool sent = false;
    // From just before the signal.
    std::vector<Tree> before;
    std::vector<pid_t> child_pids;
    uint64_t faults_of_reaped = 0;
    std::string writes;
  };

  bool AllAreStill(const Trial& trial);
  void NoteAndSend(Trial& trial);
  void SendToShell(Trial& trial);
  bool HasSettled(const Trial& trial);
  void Judge(Trial& trial, bool settled);
  int SignalPassedOn(const Tree& before);
  bool HoldsCommand(const Trial& trial);

  ProcessTable& table_;
  std::list<Trial> trials_;
  std::vector<Process> held_;
};

}  // namespace foster
