#include "init/explain/proc/descriptors.h"

#include <sys/stat.h>

#include "absl/strings/match.h"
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

bool Descriptor::IsPipe() const { return absl::StartsWith(link, "pipe:"); }

bool Descriptor::IsSocket() const { return absl::StartsWith(link, "socket:"); }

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

Descriptors ReadDescriptors(pid_t pid, size_t most, const TimeLimit& limit) {
  Descriptors descriptors;
  for (const int fd : ListFirstNumbers(ProcPath(pid, "fd"), most, limit)) {
    if (!limit.Allows()) break;
    descriptors.list.push_back(Descriptor::Read(pid, fd));
  }
  descriptors.complete = descriptors.list.size() < most && limit.Allows();
  return descriptors;
}

}  // namespace foster
