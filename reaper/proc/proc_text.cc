#include "reaper/proc/proc_text.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace foster {
namespace {

bool ReadMask(absl::string_view text, absl::string_view name, SignalSet& set) {
  return ReadNumber(FindField(text, name).value_or(""), set.bits, 16);
}

// The line holds the real, effective, saved and filesystem ids.
bool ReadEffectiveId(absl::string_view text, absl::string_view name,
                     unsigned& id) {
  const std::vector<absl::string_view> ids =
      SplitFields(FindField(text, name).value_or(""));
  return ids.size() > 1 && ReadNumber(ids[1], id);
}

}  // namespace

std::optional<Process> ParseStat(absl::string_view text) {
  // The name can hold anything, spaces and parentheses too.
  const size_t open = text.find(" (");
  const size_t close = text.rfind(')');
  if (open == absl::string_view::npos || close == absl::string_view::npos ||
      close < open)
    return std::nullopt;
  const std::vector<absl::string_view> fields =
      SplitFields(text.substr(close + 1));
  // Numbered as in proc(5), where the state is the third.
  const auto field = [&fields](size_t number) {
    return number - 3 < fields.size() ? fields[number - 3]
                                      : absl::string_view();
  };
  constexpr unsigned kForkedWithoutExec = 0x40;
  Process process;
  unsigned flags = 0;
  if (!ReadNumber(text.substr(0, open), process.pid) ||
      !ReadNumber(field(4), process.ppid) ||
      !ReadNumber(field(5), process.pgid) || !ReadNumber(field(9), flags) ||
      !ReadNumber(field(20), process.threads) ||
      !ReadNumber(field(22), process.start_ticks) ||
      !ReadNumber(field(28), process.stack_start)) {
    return std::nullopt;
  }
  process.comm = std::string(text.substr(open + 2, close - open - 2));
  process.state = field(3)[0];
  ReadNumber(field(8), process.foreground_group);
  ReadNumber(field(14), process.user_ticks);
  process.forked_without_exec = (flags & kForkedWithoutExec) != 0;
  return process;
}

std::optional<ProcessStatus> ParseStatus(absl::string_view text) {
  ProcessStatus status;
  if (!ReadEffectiveId(text, "Uid:", status.uid) ||
      !ReadEffectiveId(text, "Gid:", status.gid)) {
    return std::nullopt;
  }
  // Sandboxes leave some lines out; a missing mask is no evidence.
  ReadMask(text, "SigBlk:", status.blocked);
  ReadMask(text, "SigIgn:", status.ignored);
  ReadMask(text, "SigCgt:", status.caught);
  ReadMask(text, "ShdPnd:", status.pending);
  ReadNumber(FindField(text, "TracerPid:").value_or(""), status.tracer);
  ReadNumber(FindField(text, "voluntary_ctxt_switches:").value_or(""),
             status.sleeps);
  if (const std::optional<absl::string_view> pids = FindField(text, "NSpid:")) {
    status.namespace_depth = static_cast<int>(SplitFields(*pids).size());
  }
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
  call.is_32_bit = (values[6] | values[7]) <= UINT32_MAX;
  return call;
}

std::vector<pid_t> ParsePids(absl::string_view text) {
  std::vector<pid_t> pids;
  for (const absl::string_view field : SplitFields(text)) {
    if (pid_t pid = 0; ReadNumber(field, pid) && pid > 0) pids.push_back(pid);
  }
  return pids;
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

FreezerGroups ParseCgroups(absl::string_view text) {
  FreezerGroups groups;
  for (absl::string_view line : SplitAt(text, '\n')) {
    line.remove_prefix(line.find(':') + 1);  // The hierarchy's number.
    if (absl::ConsumePrefix(&line, "freezer:")) {
      groups.version_1 = std::string(line);
    } else if (absl::ConsumePrefix(&line, ":")) {
      groups.version_2 = std::string(line);
    }
  }
  return groups;
}

std::vector<absl::string_view> SplitFields(absl::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
}

std::vector<absl::string_view> SplitAt(absl::string_view text, char separator) {
  return absl::StrSplit(text, separator);
}

std::optional<absl::string_view> FindField(absl::string_view text,
                                           absl::string_view name) {
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::ConsumePrefix(&line, name))
      return absl::StripAsciiWhitespace(line);
  }
  return std::nullopt;
}

}  // namespace foster
