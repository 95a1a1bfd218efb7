#include <unistd.h>

#include <map>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "init/explain/causes/waits.h"
#include "init/explain/proc/descriptors.h"
#include "reaper/proc/proc_fs.h"
#include "reaper/report/helper.h"

namespace foster {
namespace {

// The key is a link and then a Holding. Many waits can share one entry, so the
// work does not grow with waiters times holders.
using Holders = std::map<std::string, std::vector<Peer>>;

std::string HolderKey(const std::string& link, Holding holding) {
  return link + static_cast<char>(holding);
}

// Adds `process` to `peers` if `descriptor` is the one that they must hold.
void AddIfHolder(const Process& process, const Descriptor& descriptor,
                 Holding holding, std::vector<Peer>& peers) {
  if (peers.size() == kMostPeers ||
      (!peers.empty() && peers.back().pid == process.pid) ||
      (holding == Holding::kReadEnd && !descriptor.Reads()) ||
      (holding == Holding::kWriteEnd && !descriptor.Writes())) {
    return;
  }
  // /proc/locks names who took a lock, who may be dead. This names who has it
  // now.
  const std::string info = holding == Holding::kLock ? descriptor.Info() : "";
  if (holding == Holding::kLock && !FindField(info, "lock:")) return;
  peers.push_back({process.pid, process.comm, ReadTitle(process), descriptor.fd,
                   absl::StrContains(info, " WRITE "), process.start_ticks});
}

// Returns whether it has seen all the descriptors of `process`.
bool SearchProcess(const Process& process, const TimeLimit& limit,
                   Holders& holders) {
  const std::optional<TaskStatus> status = ReadTaskStatus(process.pid);
  if (!status) return true;
  const AsOwner owner(*status);
  const Descriptors descriptors = ReadDescriptors(process.pid, limit);
  for (const Descriptor& descriptor : descriptors.list) {
    for (const Holding holding : {Holding::kReadEnd, Holding::kWriteEnd,
                                  Holding::kSocket, Holding::kLock}) {
      const auto wanted = holders.find(HolderKey(descriptor.link, holding));
      if (wanted == holders.end()) continue;
      AddIfHolder(process, descriptor, holding, wanted->second);
    }
  }
  return descriptors.complete;
}

// Leaves only those whose lock keeps `poller` out: writers, or readers if it is
// a writer itself. Two writers share one inherited lock.
void KeepRivals(pid_t poller, std::vector<Peer>& peers) {
  bool writes = false;
  for (const Peer& peer : peers)
    writes |= peer.pid == poller && peer.locks_all_out;
  std::erase_if(peers, [writes](const Peer& peer) {
    return peer.locks_all_out == writes;
  });
}

void DropRefutedWaits(Finding& finding) {
  const pid_t pid = finding.process.pid;
  const auto is_shared = [pid](const Wait& wait) {
    return wait.peers.size() > 1 ||
           (!wait.peers.empty() && wait.peers[0].pid != pid);
  };
  bool shares_any = false;
  for (Wait& wait : finding.waits) {
    if (wait.cause == Cause::kRetrying) KeepRivals(pid, wait.peers);
    shares_any |= wait.condition == Condition::kIfShared && is_shared(wait);
  }
  std::erase_if(finding.waits, [&](const Wait& wait) {
    if (wait.condition == Condition::kIfShared) return !is_shared(wait);
    return wait.condition == Condition::kUnlessShared && shares_any;
  });
}

}  // namespace

bool IsExplainer(const Process& process) {
  return process.pid == getpid() ||
         (process.comm == kHelperName && process.forked_without_exec);
}

bool FindHolders(const TimeLimit& limit, std::vector<Finding>& findings) {
  Holders holders;
  for (const Finding& finding : findings) {
    for (const Wait& wait : finding.waits) {
      if (!wait.link.empty()) holders[HolderKey(wait.link, wait.holding)];
    }
  }
  if (holders.empty()) return true;
  // The holder is most often in the tree, and otherwise young.
  absl::flat_hash_set<pid_t> searched;
  bool complete = true;
  for (const Finding& finding : findings) {
    searched.insert(finding.process.pid);
    complete &=
        limit.Allows() && SearchProcess(finding.process, limit, holders);
  }
  const std::vector<pid_t> all = ListFirstNumbers("/proc", SIZE_MAX, limit);
  for (auto pid = all.rbegin(); pid != all.rend() && limit.Allows(); ++pid) {
    if (!searched.insert(*pid).second) continue;
    const std::optional<Process> process = ReadProcess(*pid);
    if (process && !IsExplainer(*process)) {
      SearchProcess(*process, limit, holders);
    }
  }
  for (Finding& finding : findings) {
    for (Wait& wait : finding.waits) {
      if (!wait.link.empty())
        wait.peers = holders[HolderKey(wait.link, wait.holding)];
    }
    DropRefutedWaits(finding);
  }
  return complete;
}

}  // namespace foster
