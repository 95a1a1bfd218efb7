#include "reaper/output/fd_writer.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "reaper/os/files.h"
#include "reaper/os/signal_inbox.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

volatile sig_atomic_t took_foreign_alarm = 0;

void OnAlarm(int /*signal*/, siginfo_t* info, void* /*context*/) {
  if (info->si_code != SI_KERNEL) took_foreign_alarm = 1;
}

// Another writer can fill a pipe or terminal between the poll and the write,
// so a timer interrupts the write.
ssize_t TimedWrite(int fd, absl::string_view bytes) {
  pollfd room = {.fd = fd, .events = POLLOUT};
  if (poll(&room, 1, 0) == 0) {
    errno = EAGAIN;
    return -1;
  }
  SetHandler(SIGALRM, OnAlarm);
  constexpr itimerval kEvery10Ms = {{0, 10'000}, {0, 10'000}};
  constexpr itimerval kOff = {};
  SetSignalMask(kAllSignals.Without(SIGALRM));
  setitimer(ITIMER_REAL, &kEvery10Ms, nullptr);
  const ssize_t written =
      write(fd, bytes.data(), std::min<size_t>(bytes.size(), PIPE_BUF));
  const int error = errno == EINTR ? EAGAIN : errno;
  setitimer(ITIMER_REAL, &kOff, nullptr);
  SetSignalMask(kAllSignals);
  if (took_foreign_alarm != 0) kill(getpid(), SIGALRM);
  took_foreign_alarm = 0;
  errno = error;
  return written;
}

// A full disk must not leave half a line in a log that programs read.
ssize_t WriteWholeOrNothing(int fd, absl::string_view bytes) {
  const ssize_t written = write(fd, bytes.data(), bytes.size());
  if (written <= 0 || static_cast<size_t>(written) == bytes.size()) {
    return written;
  }
  const off_t end = lseek(fd, 0, SEEK_CUR);
  if (end != lseek(fd, 0, SEEK_END) || ftruncate(fd, end - written) != 0) {
    return written;
  }
  errno = ENOSPC;
  return -1;
}

// An open file of our own for the same pipe or terminal.
Fd Reopen(int fd) {
  const bool read_only = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
  if (IsPtyMaster(fd) || read_only || !ProcIsOurs()) return {};
  return Open(absl::StrCat("/proc/self/fd/", fd), O_WRONLY | O_NONBLOCK);
}

}  // namespace

FdWriter::FdWriter(int fd, Sharing sharing) : fd_(fd) {
  struct stat file {};
  fstat(fd, &file);
  if (S_ISSOCK(file.st_mode)) {
    method_ = Method::kSocket;
  } else if (sharing == Sharing::kPrivate) {
    if (S_ISREG(file.st_mode)) method_ = Method::kWholeOrNothing;
  } else if (!S_ISREG(file.st_mode)) {
    reopened_ = Reopen(fd);
    if (!reopened_) method_ = Method::kTimed;
  }
}

ssize_t FdWriter::Write(absl::string_view bytes) const {
  switch (method_) {
    case Method::kSocket:
      return send(fd_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    case Method::kTimed:
      return TimedWrite(fd_, bytes);
    case Method::kWholeOrNothing:
      return WriteWholeOrNothing(fd_, bytes);
    case Method::kPlain:
      break;
  }
  return write(fd(), bytes.data(), bytes.size());
}

}  // namespace foster
