#include "reaper/signal/recipients.h"

#include "absl/algorithm/container.h"

namespace foster {

Recipients::Recipients(int signal, uint64_t ticks, Snapshot before,
                       pid_t newest_pid)
    : signal_(signal),
      ticks_(ticks),
      newest_pid_(newest_pid),
      complete_(before.complete) {
  for (const Process& process : before.processes)
    before_[process.pid] = process;
  Refresh(ticks, std::move(before));
}

void Recipients::Refresh(uint64_t ticks, Snapshot snapshot) {
  fresh_ = std::move(snapshot);
  fresh_ticks_ = ticks;
  for (const Process& process : fresh_.processes)
    seen_[process.pid] = process.start_ticks;
}

void Recipients::RecordGroup(pid_t pgid, uint64_t ticks) {
  groups_[pgid] = {
      ticks, fresh_.complete ? std::optional(fresh_ticks_) : std::nullopt};
  for (const Process& process : fresh_.processes) {
    if (process.pgid == pgid) processes_[process.pid] = {ticks, pgid};
  }
}

void Recipients::RecordProcess(pid_t pid, uint64_t ticks) {
  processes_[pid] = {ticks};
}

bool Recipients::Reached(const Process& process) const {
  if (const auto own = processes_.find(process.pid);
      own != processes_.end() && process.start_ticks <= own->second.ticks) {
    return true;
  }
  const auto group = groups_.find(process.pgid);
  if (group == groups_.end()) return false;
  const auto [ticks, snapshot_ticks] = group->second;
  if (!snapshot_ticks) return process.start_ticks <= ticks;
  // The snapshot did not show it in the group. It got the signal only if it is
  // older than the snapshot, which then missed it while it was being adopted.
  const auto seen = seen_.find(process.pid);
  return process.start_ticks < *snapshot_ticks &&
         (seen == seen_.end() || seen->second < process.start_ticks);
}

bool Recipients::JustSignalled(pid_t pid, pid_t pgid, uint64_t ticks) const {
  const auto own = processes_.find(pid);
  return own != processes_.end() && own->second.through_group == pgid &&
         ticks <= own->second.ticks + 1;
}

bool Recipients::WasAloneInGroup(pid_t pid) const {
  return fresh_.complete &&
         absl::c_none_of(fresh_.processes, [pid](const Process& process) {
           return process.pid != pid && process.pgid == pid;
         });
}

bool Recipients::LeftSignalledGroup(const Process& process) const {
  const auto own = processes_.find(process.pid);
  return own != processes_.end() && own->second.through_group != 0 &&
         own->second.through_group != process.pgid;
}

bool Recipients::StartedAfter(const Process& process) const {
  if (Before(process) != nullptr) return false;
  // One that the snapshot lacks is judged by its age.
  if (process.start_ticks != ticks_) return process.start_ticks > ticks_;
  return complete_ || (newest_pid_ != 0 && process.pid > newest_pid_);
}

bool Recipients::ExecedAfter(const Process& process) const {
  const Process* before = Before(process);
  // A quick snapshot has the name of only a few.
  if (before == nullptr || before->comm.empty()) return false;
  if (before->forked_without_exec && !process.forked_without_exec) return true;
  // A process can rename itself, so the name counts only as a last resort.
  if (before->stack_start != 0 && process.stack_start != 0) {
    return before->stack_start != process.stack_start;
  }
  return before->comm != process.comm;
}

const Process* Recipients::Before(const Process& process) const {
  const auto found = before_.find(process.pid);
  return found != before_.end() &&
                 process.start_ticks <= found->second.start_ticks
             ? &found->second
             : nullptr;
}

}  // namespace foster
