#include "reaper/proc/proc_fs.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/numbers.h"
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
  // An outer namespace could give us the same number by chance.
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

std::optional<Process> ReadProcess(pid_t pid) {
  return ParseStat(ReadProcFile(pid, "stat").value_or(""));
}

std::optional<ProcessStatus> ReadStatus(pid_t pid) {
  return ParseStatus(ReadProcFile(pid, "status").value_or(""));
}

std::vector<pid_t> ListThreads(const Process& process) {
  if (process.threads <= 1) return {process.pid};
  return ListNumbers(ProcPath(process.pid, "task"));
}

std::vector<int> ListFirstNumbers(const std::string& path, size_t most,
                                  const Budget& budget) {
  std::vector<int> numbers;
  DIR* const directory = opendir(path.c_str());
  if (directory == nullptr) return numbers;
  while (numbers.size() < most && budget.Allows()) {
    const dirent* const entry = readdir(directory);
    if (entry == nullptr) break;
    if (int number = 0; absl::SimpleAtoi(entry->d_name, &number)) {
      numbers.push_back(number);
    }
  }
  closedir(directory);
  return numbers;
}

}  // namespace foster
