#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "init/explain/causes/waits.h"
#include "reaper/keeper/keeper.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

// These run one command. It is their oldest child, and the rest are orphans.
constexpr char kInitsOfOneCommand[] =
    "tini tini-static docker-init podman-init dumb-init catatonit runsv "
    "s6-supervise";
constexpr char kInitsOfServices[] =
    "init systemd supervisord s6-svscan runsvdir dinit";

bool IsKeeper(const Finding& finding) {
  return finding.process.comm == kKeeperName;
}

bool KeepsTheMainJob(const WaitGraph& graph, size_t keeper) {
  constexpr size_t kMostBytes = 1 << 20;
  if (!IsKeeper(graph[keeper]) || graph.children(keeper).empty()) return false;
  const Process& leader = graph[graph.children(keeper)[0]].process;
  const std::optional<TaskStatus> status = ReadTaskStatus(leader.pid);
  if (!status || leader.state == 'D') return false;
  const AsOwner owner(*status);
  const std::string environment =
      ReadStartOf(ProcPath(leader.pid, "environ"), kMostBytes);
  return absl::c_linear_search(SplitAt(environment, '\0'), "FOSTER_JOB=main");
}

}  // namespace

bool AddInitWait(Subject& subject) {
  const WaitGraph& graph = subject.graph;
  const Process& process = subject.finding.process;
  const std::vector<size_t>& children = graph.children(subject.node);
  if (children.empty() && process.pid != 1) return false;
  const bool runs_one = absl::StartsWith(process.comm, "foster") ||
                        IsOneOf(process.comm, kInitsOfOneCommand);
  if (!runs_one && !IsOneOf(process.comm, kInitsOfServices)) return false;
  subject.finding.runtime = Runtime::kInit;
  Wait& wait = subject.Add(Cause::kWaitingForChild, "waits for");
  for (const size_t child : children) {
    const bool is_command =
        runs_one && !IsKeeper(graph[child]) && !graph[child].process.IsZombie();
    if (is_command || KeepsTheMainJob(graph, child)) {
      wait.peers = {graph.AsPeer(child)};
      break;
    }
  }
  return true;
}

}  // namespace foster
