#include "reaper/signal/recipients.h"

namespace foster {

const Recipients::Entry* Recipients::Find(const Process& process) const {
  const auto found = entries_.find(process.pid);
  return found != entries_.end() &&
                 process.start_ticks <= found->second.process.start_ticks
             ? &found->second
             : nullptr;
}

bool Recipients::Reached(const Process& process) const {
  return Find(process) != nullptr || whole_group_ == -1 ||
         (whole_group_ != 0 && process.pgid == whole_group_);
}

bool Recipients::ExecedAfter(const Process& process) const {
  const Entry* entry = Find(process);
  const auto member = members_.find(process.pid);
  if (entry == nullptr && member == members_.end()) return !members_.empty();
  const Process& before = entry != nullptr ? entry->process : member->second;
  if (before.comm.empty()) return false;
  if (before.forked_without_exec && !process.forked_without_exec) return true;
  // A process can rename itself, so the name counts only as a last resort.
  if (before.stack_start != 0 && process.stack_start != 0)
    return before.stack_start != process.stack_start;
  return before.comm != process.comm;
}

}  // namespace foster
