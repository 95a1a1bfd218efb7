#include "init/tools/repeat/scratch.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>

#include "config/text/printable.h"
#include "reaper/os/files.h"
#include "reaper/os/safe_path.h"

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

bool CopyPlainFile(const Fd& directory, const char* name, const Fd& mirror,
                   const struct stat& facts) {
  constexpr int kFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK;
  Fd from = OpenAt(directory, name, kFlags);
  if (!from && fchmodat(directory.get(), name, 0400, 0) == 0)
    from = OpenAt(directory, name, kFlags);
  const Fd to(openat(mirror.get(), name,
                     O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                     (facts.st_mode & 0777) | 0600));
  ssize_t copied = from && to ? 1 : -1;
  while (copied > 0) copied = sendfile(to.get(), from.get(), nullptr, 1 << 30);
  const timespec times[] = {facts.st_atim, facts.st_mtim};
  return copied == 0 && futimens(to.get(), times) == 0;
}

// A directory is copied without what is in it.
bool CopyEntry(const Fd& directory, const char* name, const Fd& mirror) {
  struct stat facts {};
  if (fstatat(directory.get(), name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
    return false;
  if (S_ISREG(facts.st_mode))
    return CopyPlainFile(directory, name, mirror, facts);
  if (S_ISDIR(facts.st_mode))
    return mkdirat(mirror.get(), name, (facts.st_mode & 0777) | 0700) == 0;
  char target[PATH_MAX] = {};
  return !S_ISLNK(facts.st_mode) ||
         (readlinkat(directory.get(), name, target, sizeof target - 1) > 0 &&
          symlinkat(target, mirror.get(), name) == 0);
}

// Removes `path`. If `mirror` is open, what is below `path` is copied there
// first. It holds one directory open and a list of names a level, so any depth
// will do.
absl::Status Dismantle(const std::string& path, Fd mirror) {
  const size_t slash = path.rfind('/');
  Fd directory = Open(path.substr(0, slash + 1), O_PATH | O_DIRECTORY);
  std::vector<Words> levels = {{path.substr(slash + 1)}};
  absl::Status status;
  bool returned = false;
  while (directory && !levels[0].empty()) {
    Words& names = levels.back();
    const bool mirrored = mirror && levels.size() > 1;
    if (names.empty()) {
      levels.pop_back();
      directory = OpenAt(directory, "..", O_PATH | O_DIRECTORY);
      if (mirrored) mirror = OpenAt(mirror, "..", O_PATH | O_DIRECTORY);
      returned = true;
      continue;
    }
    const std::string& name = names.back();
    if (mirrored && !returned && !CopyEntry(directory, name.c_str(), mirror))
      status.Update(
          SystemError("cannot keep ", Quoted(name), " of ", Quoted(path)));
    if (RemoveEntry(directory, name)) {
      names.pop_back();
      returned = false;
    } else if (errno == ENOTEMPTY && !returned) {
      if (mirrored) mirror = OpenAt(mirror, name, kDirectoryNoLink);
      directory = Enter(directory, name);
      if (directory) levels.push_back(ListDirectory(directory));
    } else {
      break;
    }
  }
  if (!levels[0].empty())
    status.Update(SystemError("cannot remove ", Quoted(path)));
  return status;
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
  return Dismantle(path, Fd());
}

absl::Status MoveTree(const std::string& path, const std::string& target) {
  const Place to(target);
  if (to.directory && renameat(AT_FDCWD, path.c_str(), to.directory.get(),
                               to.name.c_str()) == 0) {
    return absl::OkStatus();
  }
  if (!MakeDirectory(target, 0700))
    return SystemError("cannot make ", Quoted(target));
  return Dismantle(path, OpenSafely(target, kDirectoryNoLink));
}

}  // namespace foster
