#include "reaper/keeper/link.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <type_traits>

#include "absl/strings/str_cat.h"

namespace foster {
namespace {

constexpr size_t kLinkQueueBytes = 1 << 20;

}  // namespace

Link::Link(Fd socket, Listener listener)
    : socket_(std::move(socket)),
      listener_(std::move(listener)),
      outlet_(socket_.get(), FdWriter::Sharing::kPrivate, kLinkQueueBytes,
              listener_.on_room),
      readable_([this] { ReadOnce(); }) {
  readable_.Start(socket_.get(), Watch::kReadable);
}

void Link::Send(absl::string_view frame, Priority priority) {
  const size_t length = frame.size();
  const absl::string_view header(reinterpret_cast<const char*>(&length),
                                 sizeof length);
  outlet_.Write(absl::StrCat(header, frame), priority);
}

void Link::Drain() {
  while (ReadOnce()) {
  }
}

bool Link::ReadOnce() {
  char buffer[4096];
  const ssize_t size = read(socket_.get(), buffer, sizeof buffer);
  if (size <= 0) {
    if (size < 0 && errno != ECONNRESET) return false;
    readable_.Stop();
    if (listener_.on_closed) std::exchange(listener_.on_closed, nullptr)();
    return false;
  }
  received_.append(buffer, size);
  absl::string_view rest = received_;
  while (rest.size() >= sizeof(size_t)) {
    absl::string_view body = rest;
    size_t length = 0;
    body.remove_prefix(
        body.copy(reinterpret_cast<char*>(&length), sizeof length));
    if (body.size() < length) break;
    listener_.on_frame(body.substr(0, length));
    rest = body.substr(length);
  }
  // A fresh string, so that a thousand idle links hold no buffers.
  std::string(rest).swap(received_);
  return true;
}

}  // namespace foster
