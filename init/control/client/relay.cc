#include "init/control/client/relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>

#include "reaper/os/clock.h"
#include "reaper/os/files.h"

namespace foster {
namespace {

constexpr absl::Duration kBackgroundPeriod = absl::Milliseconds(100);

bool IsInBackgroundOf(int terminal) {
  const pid_t foreground = tcgetpgrp(terminal);
  return foreground > 0 && foreground != getpgrp();
}

}  // namespace

bool IsPipeOrSocket(int fd) {
  const mode_t mode = FactsOf(fd).st_mode;
  return S_ISFIFO(mode) || S_ISSOCK(mode);
}

Relay::Relay(int source, int sink, FdWriter::Sharing sharing, Callback on_end)
    : source_(source),
      source_can_wait_(IsPipeOrSocket(source) || isatty(source) != 0),
      between_pipes_(S_ISFIFO(FactsOf(source).st_mode) &&
                     S_ISFIFO(FactsOf(sink).st_mode)),
      writer_(sink, sharing),
      on_end_(std::move(on_end)),
      readable_([this] { Pump(); }),
      room_([this] { Pump(); }),
      reader_gone_([this] {
        if (HasEvent(sink_copy_.get())) End(0);
      }),
      again_([this] { Pump(); }) {
  // When the sink's reader leaves, the very next write to the source should
  // fail, as it would if there were no relay in between.
  if (S_ISFIFO(FactsOf(sink).st_mode)) {
    sink_copy_ = Fd(fcntl(sink, F_DUPFD_CLOEXEC, 0));
    reader_gone_.Start(sink_copy_.get(), Watch::kPeerGone);
  }
  again_.Set(Now());
}

void Relay::Drain() {
  draining_ = true;
  again_.Set(Now());
}

void Relay::Pump() {
  if (unsent_.empty() && between_pipes_ && Splice()) return;
  if (!unsent_.empty() || Fill()) Empty();
}

// Moves pages with no copy. False leaves an end or an error for Fill to find.
bool Relay::Splice() {
  if (splice(source_, nullptr, writer_.fd(), nullptr, buffer_.size(),
             SPLICE_F_NONBLOCK) > 0) {
    AwaitSource();
    return true;
  }
  // An empty source may have ended, and that must not wait for room.
  int waiting = 0;
  ioctl(source_, FIONREAD, &waiting);
  if (waiting == 0 || HasEvent(writer_.fd(), POLLOUT)) return false;
  AwaitRoom();
  return true;
}

// False if it has arranged to wait, or has ended.
bool Relay::Fill() {
  // Others share stdin, so it cannot be made non-blocking.
  const bool ready = HasEvent(source_, POLLIN);
  const ssize_t size =
      ready ? read(source_, buffer_.data(), buffer_.size()) : -1;
  const int error = !ready ? EAGAIN : size < 0 ? errno : 0;
  if (size > 0) {
    unsent_ = absl::string_view(buffer_.data(), size);
  } else if (error == EAGAIN && !draining_) {
    AwaitSource();
  } else if (error == EIO && IsInBackgroundOf(source_)) {
    readable_.Stop();
    again_.Set(Now() + kBackgroundPeriod);
  } else {
    source_ended_ = true;
    // nohup leaves a stdin that cannot be read, and means an empty one.
    End(error == EAGAIN || error == EBADF ? 0 : error);
  }
  return size > 0;
}

void Relay::Empty() {
  while (!unsent_.empty()) {
    const ssize_t written = writer_.Write(unsent_);
    if (written < 0 && errno != EAGAIN) return End(errno == EPIPE ? 0 : errno);
    if (written <= 0) return AwaitRoom();
    unsent_.remove_prefix(written);
  }
  AwaitSource();
}

void Relay::AwaitSource() {
  room_.Stop();
  if (source_can_wait_ && !draining_) {
    readable_.Start(source_, Watch::kReadable);
  } else {
    again_.Set(Now());
  }
}

void Relay::AwaitRoom() {
  readable_.Stop();
  room_.Start(writer_.fd(), Watch::kWritable);
}

void Relay::End(int error) {
  error_ = error;
  Callback{on_end_}();
}

}  // namespace foster
