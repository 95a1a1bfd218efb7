#include "init/explain/holders.h"

#include <unistd.h>

#include <map>

#include "absl/container/flat_hash_set.h"
#include "init/explain/proc/descriptors.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

// The key is a link and then a Holding. Many waits can share one entry, so the
// work does not grow with waiters times holders.
using Holders = std::map<std::string, std::vector<Peer>>;

std::string HolderKey(const std::string& link, Holding holding) {
  return link + static_cast<char>(holding);
}

bool Holds(const Descriptor& descriptor, Holding holding) {
  if (holding == Holding::kReadEnd) return descriptor.Reads();
  if (holding == Holding::kWriteEnd) return descriptor.Writes();
  // /proc/locks names who took a lock, who may be dead. This names the heirs.
  return holding != Holding::kLock || FindField(descriptor.Info(), "lock:");
}

// Returns whether it has seen all the descriptors of `process`.
bool SearchProcess(const Process& process, const Depth& depth,
                   const TimeLimit& limit, Holders& holders) {
  const std::optional<ProcessStatus> status = ReadStatus(process.pid);
  if (!status) return true;
  const BorrowedIdentity owner(InspectorOf(*status));
  const Descriptors descriptors =
      ReadDescriptors(process.pid, depth.most_descriptors, limit);
  for (const Descriptor& descriptor : descriptors.list) {
    for (const Holding holding : {Holding::kReadEnd, Holding::kWriteEnd,
                                  Holding::kSocket, Holding::kLock}) {
      const auto wanted = holders.find(HolderKey(descriptor.link, holding));
      if (wanted == holders.end()) continue;
      if (!limit.Allows()) return false;
      std::vector<Peer>& peers = wanted->second;
      if (peers.size() < kMostPeers &&
          (peers.empty() || peers.back().pid != process.pid) &&
          Holds(descriptor, holding)) {
        peers.push_back({process.pid, process.comm, descriptor.fd});
      }
    }
  }
  return descriptors.complete;
}

// A file that nobody has locked is not the one whose lock is awaited.
void DropRefutedGuesses(std::vector<Wait>& waits) {
  bool has_locked_file = false;
  for (const Wait& wait : waits) {
    has_locked_file |= wait.cause == Cause::kLock && !wait.peers.empty();
  }
  std::erase_if(waits, [has_locked_file](const Wait& wait) {
    return has_locked_file && wait.guessed && wait.cause == Cause::kLock &&
           wait.peers.empty();
  });
}

}  // namespace

bool FindHolders(const Depth& depth, const TimeLimit& limit,
                 std::vector<Finding>& findings) {
  Holders holders;
  for (const Finding& finding : findings) {
    for (const Wait& wait : finding.waits) {
      if (!wait.link.empty()) holders[HolderKey(wait.link, wait.holding)];
    }
  }
  if (holders.empty()) return true;
  // The holder is most often in the tree, and otherwise young.
  absl::flat_hash_set<pid_t> searched = {getpid()};
  bool complete = true;
  for (const Finding& finding : findings) {
    searched.insert(finding.process.pid);
    complete &=
        limit.Allows() && SearchProcess(finding.process, depth, limit, holders);
  }
  const std::vector<pid_t> all = ListFirstNumbers("/proc", SIZE_MAX, limit);
  for (auto pid = all.rbegin(); pid != all.rend() && limit.Allows(); ++pid) {
    if (!searched.insert(*pid).second) continue;
    if (const std::optional<Process> process = ReadProcess(*pid)) {
      SearchProcess(*process, depth, limit, holders);
    }
  }
  for (Finding& finding : findings) {
    for (Wait& wait : finding.waits) {
      if (!wait.link.empty())
        wait.peers = holders[HolderKey(wait.link, wait.holding)];
    }
    DropRefutedGuesses(finding.waits);
  }
  return complete;
}

}  // namespace foster
