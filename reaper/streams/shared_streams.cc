#include "reaper/streams/shared_streams.h"

#include <linux/magic.h>
#include <linux/major.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <optional>
#include <tuple>

#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

// /dev/tty and /dev/console belong to everybody, so they do not count.
std::optional<uid_t> TerminalOwner(int fd) {
  struct stat file {};
  if (isatty(fd) == 0 || fstat(fd, &file) != 0 ||
      major(file.st_rdev) == TTYAUX_MAJOR) {
    return std::nullopt;
  }
  return file.st_uid;
}

bool IsAnonymousPipe(int fd) {
  struct statfs filesystem {};
  return fstatfs(fd, &filesystem) == 0 && filesystem.f_type == PIPEFS_MAGIC;
}

void TryToGive(int fd, uid_t user) {
  std::ignore = fchown(fd, user, static_cast<gid_t>(-1));
}

}  // namespace

int StreamNamedBy(const std::string& path, pid_t foster) {
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat named {};
    if (path == (fd == STDOUT_FILENO ? "/dev/stdout" : "/dev/stderr") ||
        path == absl::StrCat("/proc/", foster, "/fd/", fd) ||
        (stat(path.c_str(), &named) == 0 && IsSameFile(named, FactsOf(fd)))) {
      return fd;
    }
  }
  return 0;
}

Fd OpenAgain(int fd) {
  const bool is_terminal = isatty(fd) != 0 && !IsPtyMaster(fd);
  if ((!is_terminal && !S_ISFIFO(FactsOf(fd).st_mode)) || !ProcIsOurs())
    return {};
  Fd again = Open(absl::StrCat("/proc/self/fd/", fd),
                  (fcntl(fd, F_GETFL) & O_ACCMODE) | O_NONBLOCK);
  if (again) fcntl(again.get(), F_SETFL, 0);
  return again;
}

// A job that opens /dev/stdout would empty a file, and cannot open a socket.
bool CanShare(int fd, const JobSpec& spec) {
  const bool is_terminal = isatty(fd) != 0;
  if (S_ISCHR(FactsOf(fd).st_mode) && !is_terminal) return true;
  if (spec.traits.shares_session && (is_terminal || IsAnonymousPipe(fd)))
    return true;
  return (!spec.identity.account || IsAnonymousPipe(fd)) && OpenAgain(fd);
}

void LetUserOpen(int fd, uid_t user) {
  // Only a process that holds such a pipe has a path to it.
  if (IsAnonymousPipe(fd) ? fchmod(fd, 0666) != 0 : !!TerminalOwner(fd))
    TryToGive(fd, user);
}

TerminalOwnerGuard::TerminalOwnerGuard() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (const auto user = TerminalOwner(fd)) owners_.push_back({fd, *user});
  }
}

TerminalOwnerGuard::~TerminalOwnerGuard() {
  for (const Owner& owner : owners_) TryToGive(owner.fd, owner.user);
}

}  // namespace foster
