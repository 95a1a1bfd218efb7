#include "reaper/proc/proc_fs.h"

#include <fcntl.h>
#include <unistd.h>

#include "reaper/os/files.h"

namespace foster {
namespace {

std::optional<std::string> ReadUnchecked(const std::string& path) {
  const Fd file = Open(path, O_RDONLY);
  std::string text;
  if (file && ReadAll(file.get(), SIZE_MAX, text)) return text;
  return std::nullopt;
}

}  // namespace

bool ProcIsOurs() {
  // A "no" is not kept: it may come from a passing lack of descriptors.
  static bool confirmed = false;
  if (confirmed) return true;
  if (ReadLink("/proc/self") != absl::StrCat(getpid())) return false;
  // An outer namespace could give us the same number by chance, unless it is 1.
  if (getpid() == 1) return confirmed = true;
  // This line has our number in each namespace, from that of /proc inwards.
  const std::optional<std::string> status = ReadUnchecked("/proc/self/status");
  confirmed =
      status &&
      SplitFields(FindField(*status, "NSpid:").value_or("")).size() <= 1;
  return confirmed;
}

std::string ProcPath(pid_t pid, absl::string_view file) {
  return absl::StrCat("/proc/", pid, "/", file);
}

std::optional<std::string> ReadProcFile(pid_t pid, absl::string_view file) {
  return ProcIsOurs() ? ReadUnchecked(ProcPath(pid, file)) : std::nullopt;
}

std::optional<Process> ReadProcess(pid_t pid) {
  return ParseStat(ReadProcFile(pid, "stat").value_or(""));
}

std::optional<Disposition> ReadStatus(pid_t pid) {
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
