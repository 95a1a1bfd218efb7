#include "reaper/proc/proc_text.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace foster {
namespace {

bool ReadMask(absl::string_view text, absl::string_view name, SignalSet& set) {
  return ReadNumber(FindField(text, name).value_or(""), set.bits, 16);
}

void ReadFirstId(absl::string_view text, absl::string_view name, uid_t& id) {
  const absl::string_view ids = FindField(text, name).value_or("");
  ReadNumber(ids.substr(0, ids.find_first_of("\t ")), id);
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
      !ReadNumber(field(11), process.faults_of_reaped) ||
      !ReadNumber(field(20), process.threads) ||
      !ReadNumber(field(22), process.start_ticks) ||
      !ReadNumber(field(28), process.stack_start)) {
    return std::nullopt;
  }
  process.comm = std::string(text.substr(open + 2, close - open - 2));
  process.state = field(3)[0];
  process.forked_without_exec = (flags & kForkedWithoutExec) != 0;
  return process;
}

std::optional<Disposition> ParseStatus(absl::string_view text) {
  if (!FindField(text, "Uid:")) return std::nullopt;
  Disposition status;
  // Sandboxes leave some lines out; a missing mask is no evidence.
  ReadMask(text, "SigBlk:", status.blocked);
  ReadMask(text, "SigIgn:", status.ignored);
  ReadMask(text, "SigCgt:", status.caught);
  ReadMask(text, "ShdPnd:", status.queued);
  ReadFirstId(text, "Uid:", status.uid);
  ReadFirstId(text, "Gid:", status.gid);
  return status;
}

std::vector<pid_t> ParsePids(absl::string_view text) {
  std::vector<pid_t> pids;
  for (const absl::string_view field : SplitFields(text)) {
    if (pid_t pid = 0; ReadNumber(field, pid) && pid > 0) pids.push_back(pid);
  }
  return pids;
}

std::vector<absl::string_view> SplitFields(absl::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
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
