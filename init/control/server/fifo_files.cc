#include "init/control/server/fifo_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "config/text/printable.h"
#include "reaper/identity/borrowed_identity.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/os/safe_path.h"
#include "reaper/output/log.h"

namespace foster {
namespace {

// A client sends its request as soon as it has made its FIFO.
constexpr absl::Duration kStaleAge = absl::Minutes(1);

// Root without CAP_DAC_OVERRIDE cannot open what it gave to the job's user.
template <typename Opener>
Fd AsSelfOrOwner(const Identity& owner, Opener open) {
  Fd fd = open();
  if (fd || errno != EACCES) return fd;
  const BorrowedIdentity as_owner(owner);
  return open();
}

// Such a directory is how containers share files: Kubernetes' fsGroup.
bool IsInSetgidDirectory(const std::string& path) {
  const std::string parent = path.substr(0, path.rfind('/') + 1) + ".";
  struct stat directory {};
  return stat(parent.c_str(), &directory) == 0 &&
         (directory.st_mode & S_ISGID) != 0;
}

void GiveTo(const Identity& owner, const Fd& fd, const std::string& path) {
  const struct stat file = FactsOf(fd);
  if (!owner.account || file.st_uid == owner.account->uid) return;
  const uid_t user = owner.account->uid;
  const gid_t group =
      IsInSetgidDirectory(path) ? file.st_gid : owner.account->gid;
  if (fchownat(fd.get(), "", user, group, AT_EMPTY_PATH) == 0) return;
  Log(Level::kWarning,
      SystemError("cannot give ", Quoted(path), " to user ", user).message(),
      "; the job cannot use it unless foster has CAP_CHOWN");
}

absl::Status HandOver(const Fd& fd, const std::string& path, mode_t mode,
                      const Identity& owner) {
  struct stat file {};
  if (fstat(fd.get(), &file) != 0)
    return SystemError("cannot open ", Quoted(path));
  const uid_t user = owner.account ? owner.account->uid : geteuid();
  // Whoever made it could be holding it open.
  if (file.st_uid != user && file.st_uid != geteuid() && file.st_uid != 0) {
    return Error(Quoted(path), " belongs to user ", file.st_uid,
                 "; remove it, or pick another path");
  }
  if ((file.st_mode & 07777 & ~S_ISGID) != mode &&
      fchmod(fd.get(), mode | (file.st_mode & S_ISGID)) != 0) {
    return SystemError("cannot set the mode of ", Quoted(path));
  }
  GiveTo(owner, fd, path);
  return absl::OkStatus();
}

// Whoever may send a request may make a FIFO for the reply.
mode_t ReplyDirectoryMode(int fifo_mode) {
  const mode_t shared = ((fifo_mode & S_IWGRP) != 0 ? S_IRWXG : 0) |
                        ((fifo_mode & S_IWOTH) != 0 ? S_IRWXO : 0);
  return S_IRWXU | (shared != 0 ? shared | S_ISVTX : 0);
}

absl::Status MakeFiles(const std::string& path, const Identity& owner) {
  const auto made = MakeDirectories(path.substr(0, path.rfind('/') + 1));
  if (!made.ok()) return made.status();
  if (!MakeFifo(path) && errno != EEXIST) {
    return SystemError("cannot make the FIFO ", Quoted(path));
  }
  if (struct stat file{};
      lstat(path.c_str(), &file) == 0 && !S_ISFIFO(file.st_mode)) {
    return Error(Quoted(path),
                 " exists and is not a FIFO; remove it, or pick another path");
  }
  const std::string replies = ReplyDirectory(path);
  if (!MakeDirectory(replies, 0700) && errno != EEXIST) {
    return SystemError("cannot make the directory ", Quoted(replies));
  }
  for (const std::string& directory : *made) {
    RETURN_IF_ERROR(HandOver(OpenSafely(directory, kDirectoryNoLink), directory,
                             0755, owner));
  }
  return absl::OkStatus();
}

// `fifo` may be closed, and then nobody has it locked.
absl::Status Lock(const Fd& fifo, const std::string& path) {
  if (flock(fifo.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
    return absl::OkStatus();
  return Error(Quoted(path),
               " is busy: another foster serves it; pick another path, or, "
               "if it is only for foster ctl, name it in FOSTER_CONNECT, "
               "which an init does not serve");
}

bool IsPlainFifo(const struct stat& file) {
  return S_ISFIFO(file.st_mode) && file.st_nlink <= 1;
}

Fd OpenReplyDirectory(const std::string& control, const Identity& owner) {
  return AsSelfOrOwner(owner, [&] {
    return OpenSafely(ReplyDirectory(control), kDirectoryNoLink);
  });
}

// It is done as the directory's owner wherever foster itself may not.
void RemoveFifoOlderThan(absl::Duration age, const Fd& directory,
                         const std::string& name, const Identity& owner) {
  const auto is_settled = [&] {
    struct stat file {};
    if (fstatat(directory.get(), name.c_str(), &file, AT_SYMLINK_NOFOLLOW) != 0)
      return errno != EACCES;
    return !S_ISFIFO(file.st_mode) ||
           ReadClock(CLOCK_REALTIME) -
                   absl::DurationFromTimespec(file.st_mtim) <
               age ||
           unlinkat(directory.get(), name.c_str(), 0) == 0;
  };
  if (is_settled()) return;
  const BorrowedIdentity as_owner(owner);
  is_settled();
}

Fd OpenReply(const std::string& directory_path, const std::string& name) {
  const Fd directory = OpenSafely(directory_path, kDirectoryNoLink);
  struct stat file {};
  if (!directory ||
      fstatat(directory.get(), name.c_str(), &file, AT_SYMLINK_NOFOLLOW) != 0) {
    return {};
  }
  // Looked at first, since opening a device has effects; and again after, since
  // it can be swapped in between.
  Fd fifo;
  if (IsPlainFifo(file)) {
    fifo = OpenAt(directory, name, O_WRONLY | O_NONBLOCK | O_NOFOLLOW);
    if (!fifo) return {};
  }
  if (!fifo || fstat(fifo.get(), &file) != 0 || !IsPlainFifo(file)) {
    errno = EINVAL;
    return {};
  }
  if (absl::StartsWith(name, kOneShotPrefix))
    unlinkat(directory.get(), name.c_str(), 0);
  return fifo;
}

}  // namespace

absl::StatusOr<Fd> ServeFifo(const std::string& path, int mode,
                             const Identity& owner) {
  RETURN_IF_ERROR(MakeFiles(path, owner));
  const std::string replies = ReplyDirectory(path);
  const Fd directory = OpenReplyDirectory(path, owner);
  if (!directory)
    return SystemError("cannot open the directory ", Quoted(replies));
  const auto open_fifo = [&](int access) {
    return AsSelfOrOwner(owner,
                         [&] { return OpenFifo(path, access | O_NOFOLLOW); });
  };
  // Clients get in once it is open for reading, and the directory must by then
  // show them whom their own FIFOs are for.
  RETURN_IF_ERROR(Lock(open_fifo(O_WRONLY), path));
  RETURN_IF_ERROR(
      HandOver(directory, replies, ReplyDirectoryMode(mode), owner));
  Fd fifo = open_fifo(O_RDWR);
  if (!fifo) return SystemError("cannot open ", Quoted(path));
  RETURN_IF_ERROR(Lock(fifo, path));
  RETURN_IF_ERROR(HandOver(fifo, path, mode, owner));
  return fifo;
}

void PassFifoOn(const Fd& fifo, const std::string& path,
                const Identity& owner) {
  const std::string replies = ReplyDirectory(path);
  const Fd directory = OpenSafely(replies, O_PATH | O_DIRECTORY | O_NOFOLLOW);
  // The last owner may have moved somebody else's directory there.
  if (directory && FactsOf(directory).st_uid == FactsOf(fifo).st_uid)
    GiveTo(owner, directory, replies);
  GiveTo(owner, fifo, path);
}

void ReclaimFifo(const std::string& path, const Identity& owner) {
  const Fd fifo = OpenFifo(path, O_PATH | O_NOFOLLOW);
  const uid_t user = FactsOf(fifo).st_uid;
  if (user == 0 || user == geteuid() ||
      (owner.account && user == owner.account->uid))
    return;
  // To open it for reading would let a client in, whose request is then lost.
  const Fd writer = OpenFifo(path, O_WRONLY | O_NOFOLLOW);
  const bool is_idle =
      writer ? flock(writer.get(), LOCK_EX | LOCK_NB) == 0 : errno == ENXIO;
  if (is_idle && RemoveFile(path))
    PassFifoOn(fifo, path,
               {.account = Account{.uid = geteuid(), .gid = getegid()}});
}

absl::StatusOr<Fd> OpenReplyFifo(const std::string& control,
                                 const std::string& name,
                                 const Identity& owner) {
  const std::string directory = ReplyDirectory(control);
  Fd fifo = AsSelfOrOwner(owner, [&] { return OpenReply(directory, name); });
  if (fifo) return fifo;
  const int error = errno;
  if (error == ENXIO) RemoveOneShotFifos(control, name, owner);
  const std::string message =
      absl::StrCat("cannot open the reply FIFO ",
                   Quoted(absl::StrCat(directory, "/", name)), ": ",
                   error == EINVAL  ? "it is a link, or not a FIFO"
                   : error == ENXIO ? "nobody has it open for reading"
                                    : strerror(error),
                   "; the request was not run");
  return error == EMFILE || error == ENFILE
             ? absl::ResourceExhaustedError(message)
             : absl::AbortedError(message);
}

void RemoveOneShotFifos(const std::string& control, const std::string& name,
                        const Identity& owner) {
  if (!absl::StartsWith(name, kOneShotPrefix)) return;
  const Fd directory = OpenReplyDirectory(control, owner);
  const absl::Duration any_age = -absl::InfiniteDuration();
  RemoveFifoOlderThan(any_age, directory, name, owner);
  for (const absl::string_view suffix : kStreamSuffixes)
    RemoveFifoOlderThan(any_age, directory, absl::StrCat(name, suffix), owner);
}

void RemoveStaleFifos(const std::string& control, const Identity& owner) {
  const Fd directory = OpenReplyDirectory(control, owner);
  for (const std::string& name : ListDirectory(directory)) {
    if (absl::StartsWith(name, kOneShotPrefix))
      RemoveFifoOlderThan(kStaleAge, directory, name, owner);
  }
}

}  // namespace foster
