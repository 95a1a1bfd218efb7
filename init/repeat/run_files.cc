#include "init/repeat/run_files.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>

#include "config/text/printable.h"
#include "config/values/time_span.h"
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

// A run may have taken its own permissions away.
Fd OpenOrUnlock(const Fd& directory, const std::string& name, int flags) {
  Fd file = OpenAt(directory, name, flags);
  if (file || errno != EACCES) return file;
  fchmodat(directory.get(), name.c_str(), 0700, AT_SYMLINK_NOFOLLOW);
  return OpenAt(directory, name, flags);
}

Fd Enter(const Fd& directory, const std::string& name) {
  Fd inner = OpenOrUnlock(directory, name, kDirectoryNoLink);
  if (inner) fchmod(inner.get(), 0700);
  return inner;
}

// Another user may have moved `directory` since it was entered from `parent`.
Fd Leave(const Fd& directory, const struct stat& parent) {
  Fd outer = OpenAt(directory, "..", O_PATH | O_DIRECTORY);
  if (IsSameFile(FactsOf(outer), parent)) return outer;
  errno = ESTALE;
  return {};
}

bool CopyPlainFile(const Fd& directory, const char* name, const Fd& mirror) {
  const Fd from =
      OpenOrUnlock(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  const struct stat facts = FactsOf(from);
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
  if (S_ISREG(facts.st_mode)) return CopyPlainFile(directory, name, mirror);
  if (S_ISDIR(facts.st_mode))
    return mkdirat(mirror.get(), name, (facts.st_mode & 0777) | 0700) == 0;
  char target[PATH_MAX] = {};
  return !S_ISLNK(facts.st_mode) ||
         (readlinkat(directory.get(), name, target, sizeof target - 1) > 0 &&
          symlinkat(target, mirror.get(), name) == 0);
}

// Removes `path`, following no link and entering no mount. If `mirror` is open,
// what is below `path` is copied there first. It holds one directory open and a
// list of names a level, so any depth will do.
absl::Status Dismantle(const std::string& path, Fd mirror) {
  const size_t slash = path.rfind('/');
  Fd directory = Open(path.substr(0, slash + 1), O_PATH | O_DIRECTORY);
  std::vector<Words> levels = {{path.substr(slash + 1)}};
  std::vector<struct stat> parents;
  absl::Status status;
  bool returned = false;
  while (directory && !levels[0].empty()) {
    Words& names = levels.back();
    const bool mirrored = mirror && levels.size() > 1;
    if (names.empty()) {
      levels.pop_back();
      if (mirrored) mirror = OpenAt(mirror, "..", O_PATH | O_DIRECTORY);
      directory = Leave(directory, parents.back());
      parents.pop_back();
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
      parents.push_back(FactsOf(directory));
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

// On another filesystem, `target` gets the directories, plain files and links.
absl::Status MoveTree(const std::string& path, const std::string& target) {
  fchmod(Open(path, kDirectoryNoLink).get(), 0700);
  const Place to(target);
  if (to.directory && renameat(AT_FDCWD, path.c_str(), to.directory.get(),
                               to.name.c_str()) == 0) {
    return absl::OkStatus();
  }
  if (!MakeDirectory(target, 0700))
    return SystemError("cannot make ", Quoted(target));
  return Dismantle(path, OpenSafely(target, kDirectoryNoLink));
}

absl::Status KeepRun(const RunRemains& remains, const std::string& keep,
                     const RunRecord& record) {
  // A run that an earlier `repeat` kept may be the only one of its kind.
  const std::string first = absl::StrCat(keep, "/run-", record.number);
  std::string path = first;
  for (int copy = 2; !MakeDirectory(path, 0777); ++copy) {
    if (errno != EEXIST) return SystemError("cannot make ", Quoted(path));
    path = absl::StrCat(first, ".", copy);
  }
  RETURN_IF_ERROR(WriteFile(path + "/output.txt", remains.output));
  RETURN_IF_ERROR(WriteFile(
      path + "/explanation.txt",
      absl::StrCat(
          "run ", record.number, ", delay ", FormatTimeSpan(record.delay), ": ",
          ResultName(record.result), " (", record.causes, ")\n",
          record.explanation,
          remains.pauses.empty() ? "" : "The last pauses of --chaos:\n",
          remains.pauses)));
  if (!remains.stop_log.empty())
    RETURN_IF_ERROR(WriteFile(path + "/stop.txt", remains.stop_log));
  return MoveTree(remains.directory, path + "/files");
}

}  // namespace

absl::StatusOr<std::string> MakeScratchRoot(const std::string& parent) {
  std::string path = parent;
  for (const char* name : {"/foster-XXXXXX", "/XXXXXX"}) {
    path += name;
    if (mkdtemp(path.data()) != nullptr && chmod(path.c_str(), 0711) == 0)
      continue;
    return Error(
        SystemError("cannot make a directory for the runs in ", Quoted(parent))
            .message(),
        "; set TMPDIR to a writable one");
  }
  return path;
}

void RemoveScratchRoot(const std::string& root) {
  Dismantle(root.substr(0, root.rfind('/')), Fd()).IgnoreError();
}

absl::Status MakeRunDirectory(const std::string& path, const std::string& spare,
                              const Identity& owner) {
  if ((rename(spare.c_str(), path.c_str()) == 0 ||
       mkdir(path.c_str(), 0700) == 0) &&
      chmod(path.c_str(), 01777) == 0 &&
      (!owner.account ||
       lchown(path.c_str(), owner.account->uid, owner.account->gid) == 0)) {
    return absl::OkStatus();
  }
  return SystemError("cannot make ", Quoted(path));
}

void TidyUp(const RunRemains& remains, const std::string& keep,
            RunRecord& record) {
  absl::Status status;
  if (!keep.empty() && record.IsWorthTelling())
    status = KeepRun(remains, keep, record);
  const Fd directory = Open(remains.directory, kDirectoryNoLink);
  if (!directory || !ListDirectory(directory).empty())
    status.Update(Dismantle(remains.directory, Fd()));
  record.warning = std::string(status.message());
}

}  // namespace foster
