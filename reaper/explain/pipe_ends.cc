#include "reaper/explain/pipe_ends.h"

#include <sys/capability.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"

namespace foster {

std::vector<PipeEnd> PipeEndsOf(pid_t pid, absl::string_view prefix,
                                const Budget& budget) {
  constexpr size_t kMostDescriptors = 1024;
  std::vector<PipeEnd> ends;
  for (const int fd :
       ListFirstNumbers(ProcPath(pid, "fd"), kMostDescriptors, budget)) {
    if (!budget.Allows()) break;
    const std::string path = ProcPath(pid, absl::StrCat("fd/", fd));
    std::string link = ReadLink(path);
    // The link's own mode tells the direction. Following it could block.
    struct stat entry {};
    if (absl::StartsWith(link, prefix) && lstat(path.c_str(), &entry) == 0) {
      ends.push_back({std::move(link), (entry.st_mode & S_IRUSR) != 0,
                      (entry.st_mode & S_IWUSR) != 0});
    }
  }
  return ends;
}

Identity InspectorOf(const ProcessStatus& status) {
  if (status.uid == geteuid() && status.gid == getegid()) return {};
  const Privileges own = Privileges::Current();
  if (own.Has(CAP_SYS_PTRACE) || !own.Has(CAP_SETUID)) return {};
  return {.account = Account{.uid = status.uid, .gid = status.gid},
          .capabilities = own.permitted};
}

}  // namespace foster
