#include "init/explain/proc/task_text.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace foster {
namespace {

// The line holds the real, effective, saved and filesystem ids.
bool ReadEffectiveId(absl::string_view text, absl::string_view name,
                     unsigned& id) {
  const std::vector<absl::string_view> ids =
      SplitFields(FindField(text, name).value_or(""));
  return ids.size() > 1 && ReadNumber(ids[1], id);
}

}  // namespace

std::optional<TaskStat> ParseTaskStat(absl::string_view text) {
  std::optional<Process> process = ParseStat(text);
  if (!process) return std::nullopt;
  TaskStat stat = {*std::move(process)};
  // These are the 8th and the 14th in proc(5), where the name is the 2nd.
  const std::vector<absl::string_view> fields =
      SplitFields(text.substr(text.rfind(')') + 1));
  ReadNumber(fields[8 - 3], stat.foreground_group);
  ReadNumber(fields[14 - 3], stat.user_ticks);
  return stat;
}

std::optional<TaskStatus> ParseTaskStatus(absl::string_view text) {
  TaskStatus status = {ParseStatus(text).value_or(Disposition())};
  if (!ReadEffectiveId(text, "Uid:", status.euid) ||
      !ReadEffectiveId(text, "Gid:", status.egid)) {
    return std::nullopt;
  }
  ReadNumber(FindField(text, "CapPrm:").value_or(""), status.capabilities, 16);
  status.tracer = static_cast<pid_t>(NumberField(text, "TracerPid:"));
  status.sleeps = NumberField(text, "voluntary_ctxt_switches:");
  status.dumps_core = NumberField(text, "CoreDumping:") != 0;
  return status;
}

std::optional<SystemCall> ParseSystemCall(absl::string_view text) {
  const std::vector<absl::string_view> fields = SplitFields(text);
  SystemCall call;
  // After the number come six arguments, the stack pointer and the address.
  uint64_t values[8] = {};
  if (fields.size() <= std::size(values) ||
      !ReadNumber(fields[0], call.number) || call.number < 0) {
    return std::nullopt;
  }
  for (size_t i = 0; i < std::size(values); ++i) {
    if (!ReadNumber(absl::StripPrefix(fields[i + 1], "0x"), values[i], 16)) {
      return std::nullopt;
    }
  }
  std::copy_n(values, call.arguments.size(), call.arguments.begin());
  call.is_foreign = (values[6] | values[7]) <= UINT32_MAX;
  return call;
}

RunTimes ParseSchedule(absl::string_view text) {
  const std::vector<absl::string_view> fields = SplitFields(text);
  RunTimes schedule;
  return fields.size() > 1 && ReadNumber(fields[0], schedule.ran) &&
                 ReadNumber(fields[1], schedule.queued)
             ? schedule
             : RunTimes();
}

std::vector<int> ParseEpollTargets(absl::string_view text) {
  std::vector<int> targets;
  for (const absl::string_view line : SplitAt(text, '\n')) {
    const std::vector<absl::string_view> fields = SplitFields(line);
    if (int fd = 0; fields.size() > 1 && fields[0] == "tfd:" &&
                    ReadNumber(fields[1], fd) && fd >= 0) {
      targets.push_back(fd);
    }
  }
  return targets;
}

std::optional<absl::string_view> FindCgroup(absl::string_view text,
                                            absl::string_view controller) {
  for (absl::string_view line : SplitAt(text, '\n')) {
    line.remove_prefix(line.find(':') + 1);  // The hierarchy's number.
    const size_t colon = line.find(':');
    if (colon != absl::string_view::npos &&
        absl::c_linear_search(SplitAt(line.substr(0, colon), ','),
                              controller)) {
      return line.substr(colon + 1);
    }
  }
  return std::nullopt;
}

int64_t NumberField(absl::string_view text, absl::string_view name) {
  int64_t number = 0;
  return ReadNumber(FindField(text, name).value_or(""), number) ? number : 0;
}

std::vector<absl::string_view> SplitAt(absl::string_view text, char separator) {
  return absl::StrSplit(text, separator);
}

bool IsOneOf(absl::string_view word, absl::string_view list) {
  return absl::c_linear_search(SplitFields(list), word);
}

}  // namespace foster
