#include "init/control/server/fifo_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/text/words.h"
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

uid_t UserOf(const Identity& owner) {
  return owner.account ? owner.account->uid : geteuid();
}

bool IsStranger(uid_t user, const Identity& owner) {
  return user != UserOf(owner) && user != geteuid() && user != 0;
}

absl::Status BelongsTo(uid_t user, const std::string& path) {
  return Error(Quoted(path), " belongs to user ", user,
               "; remove it, or pick another path");
}

bool SetOwner(const Fd& fd, uid_t user, gid_t group = -1) {
  return fchownat(fd.get(), "", user, group, AT_EMPTY_PATH) == 0;
}

void GiveTo(const Account& owner, const Fd& fd, const std::string& path) {
  if (!fd || FactsOf(fd).st_uid == owner.uid ||
      SetOwner(fd, owner.uid, IsInSetgidDirectory(path) ? -1 : owner.gid))
    return;
  Log(Level::kWarning,
      SystemError("cannot give ", Quoted(path), " to user ", owner.uid)
          .message(),
      "; the job cannot use it unless foster has CAP_CHOWN");
}

absl::Status SetMode(const Fd& fd, const std::string& path, mode_t mode,
                     const Identity& owner) {
  const mode_t before = FactsOf(fd).st_mode & 07777;
  mode |= before & S_ISGID;
  if (before == mode || fchmod(fd.get(), mode) == 0) return absl::OkStatus();
  const BorrowedIdentity as_owner(owner);
  if (fchmod(fd.get(), mode) == 0) return absl::OkStatus();
  return SystemError("cannot set the mode of ", Quoted(path));
}

// Whoever may send a request may make a FIFO for the reply.
mode_t ReplyDirectoryMode(int fifo_mode) {
  const mode_t shared = ((fifo_mode & S_IWGRP) != 0 ? S_IRWXG : 0) |
                        ((fifo_mode & S_IWOTH) != 0 ? S_IRWXO : 0);
  return S_IRWXU | (shared != 0 ? shared | S_ISVTX : 0);
}

// A job that owns the parent can move another's directory into the place of one
// that foster is about to give away. What it holds tells them apart.
absl::Status MakeParents(const std::string& path, FifoFiles& files) {
  ASSIGN_OR_RETURN(const Words made,
                   MakeDirectories(path.substr(0, path.rfind('/') + 1)));
  for (const std::string& name : made) {
    Fd directory = OpenSafely(name, kDirectoryNoLink);
    const bool is_new =
        absl::c_all_of(ListDirectory(directory), [&](const std::string& entry) {
          return absl::c_linear_search(made, absl::StrCat(name, "/", entry));
        });
    if (!is_new) continue;
    RETURN_IF_ERROR(SetMode(directory, name, 0755, {}));
    files.directories[name] = std::move(directory);
  }
  return absl::OkStatus();
}

bool HoldsOnlyFifos(const Fd& directory) {
  return absl::c_none_of(
      ListDirectory(directory), [&](const std::string& name) {
        const Fd entry = OpenAt(directory, name, O_PATH | O_NOFOLLOW);
        return entry && !IsFifo(entry);
      });
}

absl::Status MakeFiles(const std::string& path, bool replaces) {
  if (replaces && !RemoveFile(path))
    return SystemError("cannot replace another user's FIFO ", Quoted(path));
  if (!MakeFifo(path) && errno != EEXIST) {
    return SystemError("cannot make the FIFO ", Quoted(path));
  }
  if (struct stat file{};
      lstat(path.c_str(), &file) == 0 && !S_ISFIFO(file.st_mode)) {
    return Error(Quoted(path),
                 " exists and is not a FIFO; remove it, or pick another path");
  }
  const std::string replies = ReplyDirectory(path);
  if (MakeDirectory(replies, 0700) || errno == EEXIST) return absl::OkStatus();
  return SystemError("cannot make the directory ", Quoted(replies));
}

// The FIFO of a `last_user` who is not the owner now may still be held open, so
// it is replaced. Root without CAP_DAC_OVERRIDE can do that in a directory that
// went with it only by taking that back for a moment.
absl::Status MakeFilesAfter(uid_t last_user, const std::string& path,
                            const Identity& owner) {
  const bool replaces = IsStranger(last_user, owner);
  absl::Status status = MakeFiles(path, replaces);
  if (!replaces || !absl::IsPermissionDenied(status)) return status;
  const Place at(path);
  if (FactsOf(at.directory).st_uid != last_user ||
      !SetOwner(at.directory, geteuid()))
    return status;
  status = MakeFiles(path, replaces);
  SetOwner(at.directory, last_user);
  return status;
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

absl::Status TakeReplyDirectory(const std::string& control, int mode,
                                uid_t last_user, const Identity& owner,
                                FifoFiles& files) {
  const std::string path = ReplyDirectory(control);
  const Fd place = OpenSafely(path, O_PATH | O_DIRECTORY | O_NOFOLLOW);
  const uid_t user = FactsOf(place).st_uid;
  const bool is_strangers = IsStranger(user, owner);
  if (is_strangers && !SetOwner(place, geteuid())) return BelongsTo(user, path);
  Fd directory = OpenReplyDirectory(control, owner);
  if (!directory)
    return SystemError("cannot open the directory ", Quoted(path));
  if (place && !IsSameFile(FactsOf(place), FactsOf(directory)))
    return Error(Quoted(path), " was replaced while foster opened it");
  const bool went_with_fifo =
      is_strangers ? user == last_user : owner.account && user == UserOf(owner);
  if (went_with_fifo || HoldsOnlyFifos(directory)) {
    RETURN_IF_ERROR(SetMode(directory, path, ReplyDirectoryMode(mode), owner));
    files.directories[path] = std::move(directory);
  } else if (is_strangers) {
    SetOwner(place, user);
    return BelongsTo(user, path);
  } else {
    Log(Level::kWarning, Quoted(path),
        " holds more than FIFOs, so it keeps its owner and mode; empty it");
  }
  return absl::OkStatus();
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

absl::Status ServeFifo(const std::string& path, int mode, const Identity& owner,
                       FifoFiles& files) {
  RETURN_IF_ERROR(MakeParents(path, files));
  const struct stat last = FactsOf(OpenFifo(path, O_PATH | O_NOFOLLOW));
  // To open it for reading would let a client in, whose request may be lost.
  const Fd writer = AsSelfOrOwner(
      {.account = Account{.uid = last.st_uid, .gid = last.st_gid}},
      [&] { return OpenFifo(path, O_WRONLY | O_NOFOLLOW); });
  if (!writer && errno != ENXIO && IsStranger(last.st_uid, owner))
    return BelongsTo(last.st_uid, path);
  RETURN_IF_ERROR(Lock(writer, path));
  flock(writer.get(), LOCK_UN);
  RETURN_IF_ERROR(MakeFilesAfter(last.st_uid, path, owner));
  RETURN_IF_ERROR(TakeReplyDirectory(path, mode, last.st_uid, owner, files));
  // Clients get in once it is open for reading, and the directory must by then
  // show them whom their own FIFOs are for.
  GiveFifo(path, owner, files);
  Fd fifo =
      AsSelfOrOwner(owner, [&] { return OpenFifo(path, O_RDWR | O_NOFOLLOW); });
  if (!fifo) return SystemError("cannot open ", Quoted(path));
  if (const uid_t user = FactsOf(fifo).st_uid; IsStranger(user, owner))
    return BelongsTo(user, path);
  RETURN_IF_ERROR(Lock(fifo, path));
  RETURN_IF_ERROR(SetMode(fifo, path, mode, owner));
  files.fifo = std::move(fifo);
  GiveFifo(path, owner, files);
  return absl::OkStatus();
}

void GiveFifo(const std::string& path, const Identity& owner,
              FifoFiles& files) {
  if (!owner.account) return;
  for (const auto& [name, directory] : std::exchange(files.directories, {}))
    GiveTo(*owner.account, directory, name);
  GiveTo(*owner.account, files.fifo, path);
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
