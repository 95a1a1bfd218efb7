#include "reaper/proc/proc_fs.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "reaper/os/files.h"

namespace foster {
namespace {

std::optional<std::string> ReadUnchecked(const std::string& path) {
  const Fd file = Open(path, O_RDONLY);
  std::string text;
  if (file && ReadAll(file.get(), SIZE_MAX, text)) return text;
  return std::nullopt;
}

bool CgroupSays(absl::string_view mount, absl::string_view group,
                absl::string_view file, absl::string_view line) {
  // A group outside our cgroup namespace has a path that leaves the mount.
  if (absl::StartsWith(group, "/..")) return false;
  const std::string path =
      absl::StrCat("/sys/fs/cgroup/", mount, group, "/", file);
  return FindField(ReadUnchecked(path).value_or(""), line).has_value();
}

}  // namespace

bool ProcIsOurs() {
  // A "no" is not kept: it may come from a passing lack of descriptors.
  static bool confirmed = false;
  if (confirmed) return true;
  if (ReadLink("/proc/self") != absl::StrCat(getpid())) return false;
  // An outer namespace could give us the same number by chance, unless it is 1.
  if (getpid() == 1) return confirmed = true;
  const auto status =
      ParseStatus(ReadUnchecked("/proc/self/status").value_or(""));
  confirmed = status && status->namespace_depth == 1;
  return confirmed;
}

std::string ProcPath(pid_t pid, absl::string_view file) {
  return absl::StrCat("/proc/", pid, "/", file);
}

std::optional<std::string> ReadProcFile(pid_t pid, absl::string_view file) {
  return ProcIsOurs() ? ReadUnchecked(ProcPath(pid, file)) : std::nullopt;
}

std::string ReadMemory(pid_t pid, uint64_t address, size_t size) {
  const Fd memory = Open(ProcPath(pid, "mem"), O_RDONLY);
  std::string bytes(size, '\0');
  const ssize_t count =
      pread(memory.get(), bytes.data(), size, static_cast<off_t>(address));
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

std::string FrozenCgroup(pid_t pid) {
  FreezerGroups groups = ParseCgroups(ReadProcFile(pid, "cgroup").value_or(""));
  if (CgroupSays("freezer", groups.version_1, "freezer.state", "FROZEN")) {
    return std::move(groups.version_1);
  }
  for (const char* mount : {"", "unified"}) {
    if (CgroupSays(mount, groups.version_2, "cgroup.events", "frozen 1")) {
      return std::move(groups.version_2);
    }
  }
  return "";
}

std::optional<Process> ReadProcess(pid_t pid) {
  return ParseStat(ReadProcFile(pid, "stat").value_or(""));
}

std::optional<Process> ReadThread(pid_t id) {
  return ParseStat(
      ReadProcFile(id, absl::StrCat("task/", id, "/stat")).value_or(""));
}

std::optional<ProcessStatus> ReadStatus(pid_t pid) {
  return ParseStatus(ReadProcFile(pid, "status").value_or(""));
}

std::vector<int> ListFirstNumbers(const std::string& path, size_t most,
                                  const TimeLimit& limit) {
  std::vector<int> numbers;
  VisitDirectory(Open(path, O_RDONLY | O_DIRECTORY),
                 [&](absl::string_view name) {
                   int number = 0;
                   if (!ReadNumber(name, number)) return true;
                   if (numbers.size() >= most || !limit.Allows()) return false;
                   numbers.push_back(number);
                   return true;
                 });
  return numbers;
}

}  // namespace foster
