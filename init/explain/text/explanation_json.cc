#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "config/text/json_writer.h"
#include "init/explain/causes/holdup.h"
#include "init/explain/text/formats.h"
#include "reaper/report/brief.h"

namespace foster {
namespace {

constexpr CauseSet kCausesWithPeers = CauseSet::Of(
    Cause::kPipeRead, Cause::kPipeWrite, Cause::kSocket, Cause::kWatching,
    Cause::kLock, Cause::kTraced, Cause::kRetrying);

std::string PeersJson(const Finding& finding) {
  std::vector<std::string> pids;
  for (const Wait& wait : finding.waits) {
    if (!kCausesWithPeers.Has(wait.cause)) continue;
    for (const Peer& peer : wait.peers) {
      std::string pid = absl::StrCat(peer.pid);
      if (pids.size() < kMostPeers && !absl::c_linear_search(pids, pid)) {
        pids.push_back(std::move(pid));
      }
    }
  }
  return JsonArray(pids);
}

std::string FindingJson(const Finding& finding) {
  const Process& process = finding.process;
  JsonObject json;
  json.Int("pid", process.pid)
      .Int("ppid", process.ppid)
      .Int("pgid", process.pgid)
      .String("comm", ShownName(process.comm))
      .String("state", absl::string_view(&process.state, 1))
      .Strings("causes", finding.causes.Names());
  if (!finding.title.empty()) json.String("title", finding.title);
  const std::string peers = PeersJson(finding);
  if (finding.causes.HasAny(kCausesWithPeers) || peers != "[]")
    json.Raw("peers", peers);
  if (finding.unreadable) json.Bool("unreadable", true);
  return json.Text();
}

}  // namespace

std::string ProcessesJson(const Explanation& explanation, size_t most) {
  const std::vector<Finding>& findings = explanation.findings;
  std::vector<std::string> entries;
  for (size_t node = 0; node < std::min(findings.size(), most); ++node) {
    entries.push_back(FindingJson(findings[node]));
  }
  if (findings.size() > most) {
    const size_t holder =
        FindHoldup(WaitGraph(explanation), explanation.signal).node.value_or(0);
    if (holder >= most) entries.back() = FindingJson(findings[holder]);
  }
  return JsonArray(entries);
}

}  // namespace foster
