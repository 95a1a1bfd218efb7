#include "reaper/streams/stdio_owner.h"

#include <linux/magic.h>
#include <linux/major.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <optional>
#include <tuple>

namespace foster {
namespace {

constexpr int kStdio[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};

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

void HandStreamTo(int fd, uid_t user) {
  if (IsAnonymousPipe(fd) || TerminalOwner(fd)) TryToGive(fd, user);
}

void HandStdioTo(uid_t user) {
  for (const int fd : kStdio) HandStreamTo(fd, user);
}

TerminalOwnerGuard::TerminalOwnerGuard() {
  for (const int fd : kStdio) {
    if (const auto user = TerminalOwner(fd)) owners_.push_back({fd, *user});
  }
}

TerminalOwnerGuard::~TerminalOwnerGuard() {
  for (const Owner& owner : owners_) TryToGive(owner.fd, owner.user);
}

}  // namespace foster
