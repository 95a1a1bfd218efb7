#include "init/control/server/request_fifo.h"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/text/printable.h"
#include "config/text/status.h"
#include "reaper/identity/borrowed_identity.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/output/log.h"

namespace foster {
namespace {

constexpr absl::Duration kUnendedLimit = absl::Seconds(1);
// Long enough for an `rm -r` to finish first.
constexpr absl::Duration kMendDelay = absl::Milliseconds(200);

}  // namespace

RequestFifo::RequestFifo(std::string path, int mode, const Identity& owner,
                         LineFramer::Sink sink)
    : path_(std::move(path)),
      mode_(mode),
      owner_(owner),
      framer_(std::move(sink)),
      readable_([this] { Read(); }),
      changed_([this] { OnFilesChanged(); }),
      unended_([this] { framer_.Expire(); }),
      mend_([this] { Mend(); }) {}

absl::Status RequestFifo::Open() {
  readable_.Stop();
  files_.fifo.Close();  // It holds the lock.
  RETURN_IF_ERROR(ServeFifo(path_, mode_, owner_, files_));
  readable_.Start(files_.fifo.get(), Watch::kReadable);
  WatchForRemoval();
  return absl::OkStatus();
}

void RequestFifo::HandOver() {
  GiveFifo(path_, owner_, files_);
  // A oneshot may have cleared the directory, and the next job starts now.
  Mend();
}

void RequestFifo::Read() {
  // Little at a time, so that a flood of requests cannot hold up a signal.
  char buffer[1024];
  const ssize_t size = read(files_.fifo.get(), buffer, sizeof buffer);
  if (size <= 0) return;
  const bool afresh = framer_.Feed(absl::string_view(buffer, size));
  if (!framer_.mid_line()) {
    unended_.Cancel();
  } else if (afresh) {
    unended_.Set(Now() + kUnendedLimit);
  }
}

// Where inotify is refused, a removed FIFO stays away.
void RequestFifo::WatchForRemoval() {
  if (!inotify_) inotify_ = Fd(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  if (!inotify_) return;
  // The FIFO is open, so its removal shows only as a change of its link count.
  inotify_add_watch(inotify_.get(), path_.c_str(), IN_ATTRIB | IN_MOVE_SELF);
  inotify_add_watch(inotify_.get(), ReplyDirectory(path_).c_str(),
                    IN_DELETE_SELF | IN_MOVE_SELF);
  changed_.Start(inotify_.get(), Watch::kReadable);
}

void RequestFifo::OnFilesChanged() {
  char events[1024];
  if (read(inotify_.get(), events, sizeof events) > 0 && !mend_.is_set()) {
    mend_.Set(Now() + kMendDelay);
  }
}

void RequestFifo::Mend() {
  if (struct stat named{}; lstat(path_.c_str(), &named) == 0 &&
                           IsSameFile(named, FactsOf(files_.fifo)) &&
                           access(ReplyDirectory(path_).c_str(), F_OK) == 0)
    return;
  absl::Status status = Open();
  // Root without CAP_DAC_OVERRIDE cannot write in a directory that it gave
  // away.
  if (absl::IsPermissionDenied(status)) {
    const BorrowedIdentity as_owner(owner_);
    status = Open();
  }
  if (!status.ok()) mend_.Set(Now() + kMendDelay);
  if (std::exchange(broken_, !status.ok()) && broken_) return;
  Log(Level::kWarning, "the control FIFO ", Quoted(path_),
      " or its reply directory was removed; ",
      status.ok() ? "made it again"
                  : "requests are lost until it can be made again: ",
      status.message());
}

}  // namespace foster
