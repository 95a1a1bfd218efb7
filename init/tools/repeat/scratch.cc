#include "init/tools/repeat/scratch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "config/text/printable.h"
#include "reaper/os/files.h"

namespace foster {
namespace {

// Removes `name` if that takes no descent. EBUSY for a mount point.
bool RemoveEntry(const Fd& directory, const std::string& name) {
  return unlinkat(directory.get(), name.c_str(), 0) == 0 ||
         unlinkat(directory.get(), name.c_str(), AT_REMOVEDIR) == 0 ||
         errno == ENOENT;
}

// A run may have taken its own permissions away. It has ended, so nothing can
// swap the directory for a link in between.
Fd Enter(const Fd& directory, const std::string& name) {
  fchmodat(directory.get(), name.c_str(), 0700, 0);
  return OpenAt(directory, name, kDirectoryNoLink);
}

}  // namespace

absl::StatusOr<std::string> MakeScratchRoot(const std::string& parent) {
  std::string path = parent + "/foster-XXXXXX";
  if (mkdtemp(path.data()) == nullptr || chmod(path.c_str(), 0711) != 0) {
    return Error(
        SystemError("cannot make a directory for the runs in ", Quoted(parent))
            .message(),
        "; set TMPDIR to a writable one");
  }
  return path;
}

absl::Status MakeRunDirectory(const std::string& path, const Identity& owner) {
  if (mkdir(path.c_str(), 0700) == 0 &&
      (!owner.account ||
       lchown(path.c_str(), owner.account->uid, owner.account->gid) == 0)) {
    return absl::OkStatus();
  }
  return SystemError("cannot make ", Quoted(path));
}

absl::Status RemoveTree(const std::string& path) {
  if (rmdir(path.c_str()) == 0 || errno == ENOENT) return absl::OkStatus();
  // One open directory and a list of names a level, so any depth will do.
  const size_t slash = path.rfind('/');
  Fd directory = Open(path.substr(0, slash + 1), O_PATH | O_DIRECTORY);
  std::vector<Words> levels = {{path.substr(slash + 1)}};
  bool returned = false;
  while (directory && !(levels.size() == 1 && levels[0].empty())) {
    Words& names = levels.back();
    if (names.empty()) {
      levels.pop_back();
      directory = OpenAt(directory, "..", O_PATH | O_DIRECTORY);
      returned = true;
    } else if (RemoveEntry(directory, names.back())) {
      names.pop_back();
      returned = false;
    } else if (errno == ENOTEMPTY && !returned) {
      directory = Enter(directory, names.back());
      if (directory) levels.push_back(ListDirectory(directory));
    } else {
      break;
    }
  }
  if (levels[0].empty()) return absl::OkStatus();
  return SystemError("cannot remove ", Quoted(path));
}

}  // namespace foster
