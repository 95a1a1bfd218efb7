#include "reaper/proc/signal_history.h"

#include "absl/algorithm/container.h"

namespace foster {

SignalHistory::SignalHistory(int signal, uint64_t ticks, Snapshot before)
    : signal_(signal), ticks_(ticks), complete_(before.complete) {
  for (Process& process : before.processes) {
    const pid_t pid = process.pid;
    before_[pid] = std::move(process);
  }
}

void SignalHistory::RecordGroup(pid_t pgid, uint64_t ticks) {
  groups_[pgid] = {ticks, first_round_};
}

void SignalHistory::RecordProcess(pid_t pid, uint64_t ticks) {
  processes_[pid] = {ticks, first_round_};
}

bool SignalHistory::Reached(const Process& process) const {
  if (const auto own = processes_.find(process.pid);
      own != processes_.end() && process.start_ticks <= own->second.ticks) {
    return true;
  }
  const Process* before = Before(process);
  if (before != nullptr) {
    // It may have left the group since.
    const auto old = groups_.find(before->pgid);
    if (old != groups_.end() && old->second.first_round) return true;
  }
  const auto group = groups_.find(process.pgid);
  if (group == groups_.end()) return false;
  if (group->second.first_round && StartedAfter(process)) return false;
  return process.start_ticks <= group->second.ticks;
}

bool SignalHistory::WasAloneInGroup(pid_t pid) const {
  return complete_ && absl::c_none_of(before_, [pid](const auto& entry) {
           return entry.first != pid && entry.second.pgid == pid;
         });
}

bool SignalHistory::ChangedGroup(const Process& process) const {
  const Process* before = Before(process);
  return before != nullptr && before->pgid != process.pgid;
}

bool SignalHistory::StartedAfter(const Process& process) const {
  if (Before(process) != nullptr) return false;
  // A walk can miss a process that is being adopted; its age then clears it.
  return complete_ ? process.start_ticks >= ticks_
                   : process.start_ticks > ticks_;
}

bool SignalHistory::ExecedAfter(const Process& process) const {
  const Process* before = Before(process);
  if (before == nullptr) return false;
  if (before->forked_without_exec && !process.forked_without_exec) return true;
  // A process can rename itself, so the name counts only as a last resort.
  if (before->stack_start != 0 && process.stack_start != 0) {
    return before->stack_start != process.stack_start;
  }
  return before->comm != process.comm;
}

const Process* SignalHistory::Before(const Process& process) const {
  const auto found = before_.find(process.pid);
  return found != before_.end() &&
                 found->second.start_ticks == process.start_ticks
             ? &found->second
             : nullptr;
}

}  // namespace foster
