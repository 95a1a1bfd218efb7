#include "reaper/os/safe_path.h"

#include <linux/magic.h>
#include <sys/capability.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <climits>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "reaper/os/files.h"
#include "reaper/os/privileges.h"

namespace foster {
namespace {

constexpr int kMostLinks = 40;  // As in the kernel.
constexpr uid_t kNobody = 65534;

Fd Fail(int error) {
  errno = error;
  return {};
}

bool IsOursOrRoots(const struct stat& file) {
  return file.st_uid == 0 || file.st_uid == geteuid();
}

// For where `nobody` is both a user here and the name of all who are outside.
bool UserNobodyCanWrite(const Fd& directory) {
  const struct stat place = FactsOf(directory);
  const bool group_writes = (place.st_mode & S_IWGRP) != 0;
  if (place.st_uid != kNobody) return group_writes;
  if (group_writes && place.st_gid != kNobody) return true;
  // CAP_FOWNER allows O_NOATIME on the files of this namespace's users alone.
  // One who lacks it cannot tell, and takes the risk only if it is not root.
  if (OpenAt(directory, ".", O_RDONLY | O_NOATIME) || errno != EPERM)
    return true;
  return geteuid() == 0 && !Privileges::Current().Has(CAP_FOWNER);
}

// Whether any process in this user namespace could be `user`, who owns
// `directory` or a link in it. An owner who could not, such as the host's root,
// shows as nobody.
bool IsInUserNamespace(uint64_t user, const Fd& directory) {
  const std::string map = ReadFile("/proc/self/uid_map", 16384).value_or("");
  std::vector<uint64_t> numbers;  // Each line: first, first outside, count.
  for (const absl::string_view word :
       absl::StrSplit(map, absl::ByAnyChar(" \t\n"), absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(word, &numbers.emplace_back())) return true;
  }
  for (size_t line = 0; line + 2 < numbers.size(); line += 3) {
    const uint64_t count = numbers[line + 2];
    if (user - numbers[line] < count)
      return user != kNobody || count == UINT32_MAX ||
             UserNobodyCanWrite(directory);
  }
  return numbers.empty();
}

bool MayFollow(const struct stat& link, const Fd& directory) {
  if (IsOursOrRoots(link)) return true;
  const struct stat place = FactsOf(directory);
  if ((place.st_mode & S_IWOTH) != 0) return false;
  struct stat devices {};
  return (stat("/dev", &devices) == 0 && IsSameFile(place, devices)) ||
         !IsInUserNamespace(link.st_uid, directory);
}

// Nobody can plant a link there, and only the kernel can follow some of them.
bool IsInProc(const Fd& directory) {
  struct statfs filesystem {};
  return fstatfs(directory.get(), &filesystem) == 0 &&
         filesystem.f_type == PROC_SUPER_MAGIC;
}

// Whoever owns a directory can rename root's links in it.
bool IsAnotherUsers(const Fd& directory) {
  const struct stat place = FactsOf(directory);
  return !IsOursOrRoots(place) && IsInUserNamespace(place.st_uid, directory);
}

Fd OpenLastName(const Fd& directory, const std::string& name, int flags,
                int mode, bool by_movable_link) {
  // The sticky bit means nothing on a file, and no umask clears it. So it marks
  // those that foster made, which its umask may have made private.
  if (by_movable_link) mode |= S_ISVTX;
  Fd file = OpenAt(directory, name, (flags & ~O_TRUNC) | O_NOFOLLOW, mode);
  if (!file) return file;
  const struct stat facts = FactsOf(file);
  const bool is_private = (facts.st_mode & (S_IRGRP | S_IROTH | S_ISVTX)) == 0;
  if (by_movable_link && S_ISREG(facts.st_mode) && is_private)
    return Fail(kPlantedLink);
  if (!S_ISDIR(facts.st_mode) && facts.st_nlink > 1) {
    const struct stat place = FactsOf(directory);
    if (!IsOursOrRoots(place) || (place.st_mode & (S_IWGRP | S_IWOTH)) != 0)
      return Fail(kPlantedLink);
  }
  const bool truncates = (flags & O_TRUNC) != 0 && S_ISREG(facts.st_mode);
  return truncates && ftruncate(file.get(), 0) != 0 ? Fd() : std::move(file);
}

// Takes it off `path`, with its slash. An empty name is ".".
std::string TakeFirstName(std::string& path) {
  const std::string name = path.substr(0, path.find('/'));
  path.erase(0, name.size() + 1);
  return name.empty() ? "." : name;
}

// Puts the target of `link` in front of the `rest` of a path.
bool SpliceTarget(const Fd& link, bool is_last, Fd& directory,
                  std::string& rest) {
  char target[PATH_MAX] = {};
  if (readlinkat(link.get(), "", target, sizeof target - 1) < 0) return false;
  if (target[0] == '/') directory = Open("/", O_PATH);
  rest = absl::StrCat(target, is_last ? "" : "/", rest);
  return true;
}

}  // namespace

// Each name is opened in the directory before it, so none can be swapped
// between the check and the use.
Fd OpenSafely(const std::string& path, int flags, int mode) {
  if (path.empty()) return Fail(ENOENT);
  Fd directory = Open(path[0] == '/' ? "/" : ".", O_PATH);
  std::string rest = path;
  bool by_movable_link = false;
  for (int links = 0; directory && links <= kMostLinks;) {
    const bool last = rest.find('/') == std::string::npos;
    const std::string name = TakeFirstName(rest);
    Fd entry = OpenAt(directory, name, O_PATH | O_NOFOLLOW);
    const struct stat facts = FactsOf(entry);
    if (!S_ISLNK(facts.st_mode) || (last && (flags & O_NOFOLLOW) != 0)) {
      if (last) {
        entry.Close();  // Descriptors may be scarce.
        return OpenLastName(directory, name, flags, mode, by_movable_link);
      }
      directory = std::move(entry);
    } else if (IsInProc(directory)) {
      if (last) return OpenAt(directory, name, flags, mode);
      directory = OpenAt(directory, name, O_PATH);
    } else if (MayFollow(facts, directory)) {
      by_movable_link |= IsAnotherUsers(directory);
      if (!SpliceTarget(entry, last, directory, rest)) return {};
      ++links;
    } else {
      return Fail(kPlantedLink);
    }
  }
  return directory ? Fail(ELOOP) : Fd();
}

Fd OpenFifo(const std::string& path, int flags) {
  Fd fifo = OpenSafely(path, flags | O_NONBLOCK);
  return !fifo || IsFifo(fifo) ? std::move(fifo) : Fail(EINVAL);
}

Place::Place(const std::string& path) : name(path.substr(path.rfind('/') + 1)) {
  directory = OpenSafely(path.substr(0, path.size() - name.size()) + ".",
                         O_PATH | O_DIRECTORY);
  if (name.empty()) name = ".";
}

bool MakeDirectory(const std::string& path, mode_t mode) {
  const Place at(path);
  return at.directory &&
         mkdirat(at.directory.get(), at.name.c_str(), mode) == 0;
}

bool MakeFifo(const std::string& path) {
  const Place at(path);
  return at.directory &&
         mkfifoat(at.directory.get(), at.name.c_str(), 0600) == 0;
}

bool RemoveFile(const std::string& path) {
  const Place at(path);
  return at.directory && unlinkat(at.directory.get(), at.name.c_str(), 0) == 0;
}

}  // namespace foster
