#include "reaper/proc/proc_text.h"

#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace foster {
namespace {

std::vector<absl::string_view> Fields(absl::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
}

template <typename Number>
bool Read(absl::string_view text, Number& number, int base = 10) {
  const auto result = std::from_chars(text.begin(), text.end(), number, base);
  return result.ec == std::errc() && result.ptr == text.end();
}

bool ReadMask(absl::string_view text, absl::string_view name, SignalSet& set) {
  return Read(FindField(text, name).value_or(""), set.bits, 16);
}

// The line holds the real, effective, saved and filesystem ids.
bool ReadEffectiveId(absl::string_view text, absl::string_view name,
                     unsigned& id) {
  const std::vector<absl::string_view> ids =
      Fields(FindField(text, name).value_or(""));
  return ids.size() > 1 && Read(ids[1], id);
}

}  // namespace

std::optional<Process> ParseStat(absl::string_view text) {
  // The name can hold anything, spaces and parentheses too.
  const size_t open = text.find(" (");
  const size_t close = text.rfind(')');
  if (open == absl::string_view::npos || close == absl::string_view::npos ||
      close < open)
    return std::nullopt;
  const std::vector<absl::string_view> fields = Fields(text.substr(close + 1));
  // Numbered as in proc(5), where the state is the third.
  const auto field = [&fields](size_t number) {
    return number - 3 < fields.size() ? fields[number - 3]
                                      : absl::string_view();
  };
  constexpr unsigned kForkedWithoutExec = 0x40;
  Process process;
  unsigned flags = 0;
  if (!Read(text.substr(0, open), process.pid) ||
      !Read(field(4), process.ppid) || !Read(field(5), process.pgid) ||
      !Read(field(9), flags) || !Read(field(20), process.threads) ||
      !Read(field(22), process.start_ticks) ||
      !Read(field(28), process.stack_start)) {
    return std::nullopt;
  }
  process.comm = std::string(text.substr(open + 2, close - open - 2));
  process.state = field(3)[0];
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
  if (const std::optional<absl::string_view> pids = FindField(text, "NSpid:")) {
    status.namespace_depth = static_cast<int>(Fields(*pids).size());
  }
  return status;
}

std::optional<SystemCall> ParseSystemCall(absl::string_view text) {
  const std::vector<absl::string_view> fields = Fields(text);
  SystemCall call;
  if (fields.size() < 2 || !Read(fields[0], call.number) || call.number < 0 ||
      !Read(absl::StripPrefix(fields[1], "0x"), call.first_argument, 16)) {
    return std::nullopt;
  }
  return call;
}

std::vector<pid_t> ParsePids(absl::string_view text) {
  std::vector<pid_t> pids;
  for (const absl::string_view field : Fields(text)) {
    if (pid_t pid = 0; Read(field, pid) && pid > 0) pids.push_back(pid);
  }
  return pids;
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
