// Who was there when a signal went out, and who got it. Pure.
#pragma once

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "reaper/proc/process_tree.h"

namespace foster {

// Times are in the ticks of Process::start_ticks.
class SignalHistory {
 public:
  SignalHistory() = default;
  // `before` was taken from `ticks` on, and may be empty or partial.
  SignalHistory(int signal, uint64_t ticks, Snapshot before);

  void RecordGroup(pid_t pgid, uint64_t ticks);
  void RecordProcess(pid_t pid, uint64_t ticks);
  // Signals recorded from here on went out later than the snapshot.
  void EndFirstRound() { first_round_ = false; }

  int signal() const { return signal_; }
  bool SignalledGroup(pid_t pgid) const { return groups_.contains(pgid); }

  // Where 10 ms ticks leave a doubt, it says yes: nobody gets a signal twice.
  bool Reached(const Process& process) const;
  // Whether it is the only member that the snapshot shows of its group.
  bool WasAloneInGroup(pid_t pid) const;

  bool ChangedGroup(const Process& process) const;
  bool StartedAfter(const Process& process) const;
  bool ExecedAfter(const Process& process) const;

 private:
  struct Delivery {
    uint64_t ticks;
    bool first_round;
  };

  const Process* Before(const Process& process) const;

  int signal_ = 0;
  uint64_t ticks_ = 0;
  bool complete_ = false;
  bool first_round_ = true;
  absl::flat_hash_map<pid_t, Process> before_;
  absl::flat_hash_map<pid_t, Delivery> groups_;
  absl::flat_hash_map<pid_t, Delivery> processes_;
};

}  // namespace foster
