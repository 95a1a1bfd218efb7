#include "init/explain/proc/descriptors.h"

#include <sys/stat.h>

#include "absl/strings/match.h"
#include "init/explain/proc/task_text.h"
#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

std::string LinkPath(pid_t pid, int fd) {
  return ProcPath(pid, absl::StrCat("fd/", fd));
}

// The mode of the link itself tells how the file was opened.
bool LinkHasMode(const Descriptor& descriptor, mode_t bit) {
  struct stat entry {};
  lstat(LinkPath(descriptor.pid, descriptor.fd).c_str(), &entry);
  return (entry.st_mode & bit) != 0;
}

}  // namespace

Descriptor Descriptor::Read(pid_t pid, int fd) {
  return {pid, fd, ReadLink(LinkPath(pid, fd))};
}

bool Descriptor::IsTerminal() const {
  return (absl::StartsWith(link, "/dev/pts/") && link != "/dev/pts/ptmx") ||
         absl::StartsWith(link, "/dev/tty") || link == "/dev/console";
}

bool Descriptor::IsFile() const {
  return absl::StartsWith(link, "/") && (!absl::StartsWith(link, "/dev/") ||
                                         absl::StartsWith(link, "/dev/shm/"));
}

bool Descriptor::Reads() const { return LinkHasMode(*this, S_IRUSR); }

bool Descriptor::Writes() const { return LinkHasMode(*this, S_IWUSR); }

std::string Descriptor::Info() const {
  return ReadProcFile(pid, absl::StrCat("fdinfo/", fd)).value_or("");
}

pid_t Descriptor::ProcessOfPidfd() const {
  if (IsFile() || !absl::StrContains(link, "pidfd")) return 0;
  return static_cast<pid_t>(std::max<int64_t>(NumberField(Info(), "Pid:"), 0));
}

bool Descriptor::IsFifo() const { return IsFifoAt(LinkPath(pid, fd)); }

bool IsFifoAt(const std::string& path) {
  struct stat file {};
  return stat(path.c_str(), &file) == 0 && S_ISFIFO(file.st_mode);
}

Descriptors ReadDescriptors(pid_t pid, const TimeLimit& limit) {
  Descriptors descriptors;
  for (const int fd : ListFirstNumbers(ProcPath(pid, "fd"), SIZE_MAX, limit)) {
    if (!limit.Allows()) break;
    descriptors.list.push_back(Descriptor::Read(pid, fd));
  }
  descriptors.complete = limit.Allows();
  return descriptors;
}

}  // namespace foster
