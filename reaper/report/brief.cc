#include "reaper/report/brief.h"

#include "absl/strings/str_cat.h"
#include "config/text/json_writer.h"
#include "config/text/printable.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

constexpr size_t kMostBriefLines = 10;

}  // namespace

absl::string_view ShownName(absl::string_view comm) {
  return comm.substr(0, comm.find(' '));
}

std::string NameAndPid(absl::string_view comm, pid_t pid) {
  return absl::StrCat(Printable(ShownName(comm)), "[", pid, "]");
}

Snapshot LivingProcesses(const std::vector<pid_t>& roots) {
  Snapshot snapshot = TakeSnapshot(roots, TimeLimit::Short());
  std::erase_if(snapshot.processes, std::mem_fn(&Process::IsZombie));
  return snapshot;
}

Answer Brief(const Question& question, absl::string_view why) {
  const Snapshot living = LivingProcesses(question.roots);
  Answer answer = {.text = absl::StrCat("Only in brief, as ", why, ":\n")};
  std::vector<std::string> entries;
  for (const Process& process : living.processes) {
    if (entries.size() == kSmallJob) break;
    const bool ignores = ReadStatus(process.pid)
                             .value_or(Disposition())
                             .ignored.Has(question.signal);
    const absl::string_view state(&process.state, 1);
    if (ignores) answer.causes = "ignored";
    entries.push_back(JsonObject()
                          .Int("pid", process.pid)
                          .Int("ppid", process.ppid)
                          .Int("pgid", process.pgid)
                          .String("comm", ShownName(process.comm))
                          .String("state", state)
                          .Raw("causes", ignores ? R"(["ignored"])" : "[]")
                          .Text());
    if (entries.size() > kMostBriefLines) continue;
    absl::StrAppend(
        &answer.text, "  ", NameAndPid(process.comm, process.pid),
        " is in state ", state,
        ignores ? " and ignores " + SignalName(question.signal) : "", "\n");
  }
  answer.processes_json = JsonArray(entries);
  if (entries.size() > kMostBriefLines) answer.text += "  ... and more\n";
  if (!entries.empty()) return answer;
  answer.text = living.complete ? "No process is left to look at.\n"
                                : "Who is left is unreadable: there is no "
                                  "/proc for this PID namespace.\n";
  return answer;
}

}  // namespace foster
