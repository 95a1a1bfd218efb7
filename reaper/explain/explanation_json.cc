#include "reaper/explain/explanation_json.h"

#include "absl/strings/str_cat.h"
#include "config/text/json_writer.h"
#include "reaper/explain/wait_graph.h"

namespace foster {
namespace {

std::string FindingJson(const Finding& finding) {
  const Process& process = finding.process;
  JsonObject json;
  json.Int("pid", process.pid)
      .Int("ppid", process.ppid)
      .Int("pgid", process.pgid)
      .String("comm", process.comm)
      .String("state", absl::string_view(&process.state, 1))
      .Strings("causes", finding.causes.Names());
  if (finding.causes.Has(Cause::kPipeRead) ||
      finding.causes.Has(Cause::kPipeWrite)) {
    std::vector<std::string> pids;
    pids.reserve(finding.peers.size());
    for (const Peer& peer : finding.peers)
      pids.push_back(absl::StrCat(peer.pid));
    json.Raw("peers", JsonArray(pids));
  }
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
    const size_t holder = WaitGraph(explanation).FindHoldup().node.value_or(0);
    if (holder >= most) entries.back() = FindingJson(findings[holder]);
  }
  return JsonArray(entries);
}

}  // namespace foster
