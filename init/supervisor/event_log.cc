#include "init/supervisor/event_log.h"

#include <fcntl.h>
#include <unistd.h>

#include "config/setters.h"
#include "config/text/printable.h"
#include "reaper/os/files.h"
#include "reaper/os/safe_path.h"
#include "reaper/output/event.h"
#include "reaper/output/log.h"

namespace foster {
namespace {

constexpr size_t kQueueBytes = 1 << 20;

// Opening /dev/stdout fails for a socket, and for another user's pipe.
std::optional<int> DescriptorOf(const std::string& target) {
  if (target == "/dev/stdout") return STDOUT_FILENO;
  if (target == "/dev/stderr") return STDERR_FILENO;
  return EventsDescriptor(target);
}

}  // namespace

absl::Status EventLog::Open(const std::string& target) {
  std::optional<int> fd = DescriptorOf(target);
  const auto sharing =
      fd ? FdWriter::Sharing::kShared : FdWriter::Sharing::kPrivate;
  if (fd) {
    const int flags = fcntl(*fd, F_GETFL);
    // A close-on-exec descriptor is foster's own, and not one that it was
    // given.
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY ||
        fcntl(*fd, F_GETFD) != 0) {
      return Error("descriptor ", *fd,
                   " is not open for writing; start foster with ", *fd,
                   ">FILE, or give a path");
    }
    if (*fd > STDERR_FILENO) {
      fcntl(*fd, F_SETFD, FD_CLOEXEC);
      file_ = Fd(*fd);
    }
  } else {
    file_ = OpenSafely(target, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK);
    // A FIFO whose reader comes later.
    if (!file_ && errno == ENXIO)
      file_ = OpenSafely(target, O_RDWR | O_NONBLOCK);
    if (!file_) return SystemError("cannot open ", Quoted(target));
    fd = file_.get();
  }
  outlet_.emplace(*fd, sharing, kQueueBytes, [this] { Review(); });
  return absl::OkStatus();
}

void EventLog::Write(std::string line, Priority priority) {
  if (!outlet_) return;
  // A job's `start` and `ready` both hold its command, which can be very long.
  if (line.size() > kQueueBytes / 8)
    outlet_->Widen(kQueueBytes + 2 * line.size());
  outlet_->Write(std::move(line), priority);
  Review();
}

void EventLog::CountDropped(int64_t count) {
  dropped_ += count;
  if (outlet_) Review();
}

void EventLog::Close(int exit_code, absl::Time deadline) {
  if (!outlet_) return;
  outlet_->Widen(SIZE_MAX);  // The last events must not be dropped.
  ReportDrops();
  Write(NewEvent("exit").Int("code", exit_code).Line(), Priority::kHigh);
  outlet_->Flush(absl::Milliseconds(500), deadline);
  if (!outlet_->idle() && outlet_->error() == 0) {
    Log(Level::kWarning,
        "dropped the last events: their reader did not take them");
  }
  outlet_.reset();
  file_.Close();
}

void EventLog::ReportDrops() {
  const int64_t count = std::exchange(dropped_, 0) + outlet_->TakeDropped();
  if (count > 0) outlet_->Write(NewEvent("dropped").Int("count", count).Line());
}

void EventLog::Review() {
  if (outlet_->idle()) ReportDrops();
  if (outlet_->error() != 0 && !std::exchange(told_error_, true)) {
    Log(Level::kWarning, "cannot write events: ", strerror(outlet_->error()),
        "; the jobs go on");
  }
}

}  // namespace foster
