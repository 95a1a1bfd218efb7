// Who was there when a signal went out, and who got it. Pure.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "reaper/proc/process_tree.h"

namespace foster {

// The kernel does not say whom a signal to a group reached. A snapshot from
// just before the signal does, and start times decide where there is none.
// Times are in the ticks of Process::start_ticks.
class Recipients {
 public:
  Recipients() = default;
  // `before` was taken from `ticks` on, and may be empty or partial.
  // `newest_pid`, unless 0, tells apart those that began in that same tick.
  Recipients(int signal, uint64_t ticks, Snapshot before, pid_t newest_pid = 0);

  // A new snapshot, for the signals that go out next.
  void Refresh(uint64_t ticks, Snapshot snapshot);
  // Signals recorded from here on went out some time after the last snapshot.
  void Expire() { fresh_ = {}; }
  // Empty once it has expired.
  const Snapshot& fresh() const { return fresh_; }

  void RecordGroup(pid_t pgid, uint64_t ticks);
  void RecordProcess(pid_t pid, uint64_t ticks);

  int signal() const { return signal_; }
  bool SignalledGroup(pid_t pgid) const { return groups_.contains(pgid); }
  // Start times are only exact to 10 ms. In doubt this says yes, so that nobody
  // gets a signal twice.
  bool Reached(const Process& process) const;
  // Whether `pid` got it as a member of `pgid`, at most a tick before `ticks`.
  bool JustSignalled(pid_t pid, pid_t pgid, uint64_t ticks) const;
  // Whether it is the only member that the snapshot shows of its group.
  bool WasAloneInGroup(pid_t pid) const;
  // Whether it has left the group with which it was to get the signal.
  bool LeftSignalledGroup(const Process& process) const;
  bool StartedAfter(const Process& process) const;
  bool ExecedAfter(const Process& process) const;

 private:
  struct GroupDelivery {
    uint64_t ticks = 0;
    // Set if a complete snapshot from this time named the members.
    std::optional<uint64_t> snapshot_ticks;
  };
  struct Delivery {
    uint64_t ticks = 0;
    pid_t through_group = 0;
  };

  const Process* Before(const Process& process) const;

  int signal_ = 0;
  uint64_t ticks_ = 0;
  pid_t newest_pid_ = 0;
  bool complete_ = false;  // Of the first snapshot.
  Snapshot fresh_;
  uint64_t fresh_ticks_ = 0;
  absl::flat_hash_map<pid_t, Process> before_;  // The first snapshot.
  absl::flat_hash_map<pid_t, uint64_t> seen_;   // Start times, from all.
  absl::flat_hash_map<pid_t, GroupDelivery> groups_;
  absl::flat_hash_map<pid_t, Delivery> processes_;
};

}  // namespace foster
