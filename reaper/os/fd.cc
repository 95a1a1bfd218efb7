#include "reaper/os/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <vector>

#include "reaper/os/files.h"

namespace foster {
namespace {

constexpr int kFirstAboveStdio = 3;

// Indexed by descriptor.
std::vector<bool>& Owned() {
  static auto* const owned = new std::vector<bool>;
  return *owned;
}

void CloseRange(int first, int last) {
  if (syscall(SYS_close_range, first, last, 0) == 0) return;
  if (last == INT_MAX) {
    const std::vector<int> open = ListNumbers("/proc/self/fd");
    for (const int fd : open) {
      if (fd >= first) close(fd);
    }
    if (!open.empty()) return;
    // Docker's limit can be a billion, which would take minutes to try.
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    last = static_cast<int>(std::min<rlim_t>(limit.rlim_max, 65536)) - 1;
  }
  for (int fd = first; fd <= last; ++fd) close(fd);
}

// Closes the descriptors above stdio that are owned, or those that are not.
void CloseRuns(bool owned) {
  const int end = static_cast<int>(Owned().size());
  int first = kFirstAboveStdio;
  for (int fd = first; fd < end; ++fd) {
    if (Owned()[fd] == owned) continue;
    if (first < fd) CloseRange(first, fd - 1);
    first = fd + 1;
  }
  if (!owned || first < end) CloseRange(first, owned ? end - 1 : INT_MAX);
}

}  // namespace

Fd::Fd(int fd) : fd_(fd) {
  if (fd < 0) return;
  if (Owned().size() <= static_cast<size_t>(fd)) Owned().resize(fd + 1);
  Owned()[fd] = true;
}

Fd& Fd::operator=(Fd&& other) noexcept {
  Close();
  fd_ = std::exchange(other.fd_, -1);
  return *this;
}

void Fd::Close() {
  if (fd_ < 0) return;
  const int saved_errno = errno;
  Owned()[fd_] = false;
  close(std::exchange(fd_, -1));
  errno = saved_errno;
}

absl::StatusOr<FdPair> MakeSocketPair(int type) {
  int ends[2];
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0) {
    return SystemError("cannot make a socket pair");
  }
  return FdPair{Fd(ends[0]), Fd(ends[1])};
}

bool HasEvent(int fd, int events) {
  pollfd entry = {.fd = fd, .events = static_cast<int16_t>(events)};
  return poll(&entry, 1, 0) > 0;
}

bool IsPtyMaster(int fd) {
  int number = 0;
  return ioctl(fd, TIOCGPTN, &number) == 0;
}

void CloseInheritedDescriptors() { CloseRuns(false); }

void CloseOwnedDescriptorsExcept(std::initializer_list<int> kept) {
  const auto mark = [kept](bool owned) {
    for (const int fd : kept) {
      if (fd >= 0) Owned()[fd] = owned;
    }
  };
  mark(false);
  CloseRuns(true);
  Owned().assign(std::max(kept) + 1, false);
  mark(true);
}

void PointAtNull(int fd) {
  int null = open("/dev/null", O_RDWR);
  if (int ends[2]; null < 0 && pipe(ends) == 0) {
    close(ends[1]);
    null = ends[0];
  }
  if (null == fd) return;
  if (dup2(null, fd) < 0) close(fd);
  close(null);
}

void FillClosedStdio() {
  pollfd stdio[] = {{.fd = 0}, {.fd = 1}, {.fd = 2}};
  poll(stdio, std::size(stdio), 0);
  for (const pollfd& entry : stdio) {
    if ((entry.revents & POLLNVAL) != 0) PointAtNull(entry.fd);
  }
}

}  // namespace foster
