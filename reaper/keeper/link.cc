#include "reaper/keeper/link.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <type_traits>

#include "absl/strings/str_cat.h"

namespace foster {
namespace {

constexpr size_t kQueueBytes = 1 << 20;

template <typename Plain>
absl::string_view BytesOf(const Plain& value) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename Plain>
Plain Take(absl::string_view& bytes) {
  Plain value{};
  bytes.remove_prefix(
      bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
  return value;
}

std::string Framed(absl::string_view body) {
  return absl::StrCat(BytesOf(body.size()), body);
}

}  // namespace

Link::Link(Fd socket, std::function<void(absl::string_view)> on_frame,
           Callback on_closed)
    : socket_(std::move(socket)),
      on_frame_(std::move(on_frame)),
      on_closed_(std::move(on_closed)),
      outlet_(socket_.get(), Writer::Sharing::kPrivate, kQueueBytes),
      readable_([this] { ReadOnce(); }) {
  readable_.Start(socket_.get(), Watch::kReadable);
}

void Link::Send(const Command& command) {
  const bool may_storm = command.kind == Command::Kind::kForward ||
                         command.kind == Command::Kind::kProvoke;
  // A stop must not queue behind a storm of signals.
  if (may_storm && outlet_.queued_bytes() > kQueueBytes / 4) return;
  outlet_.Write(Framed(BytesOf(command)),
                may_storm ? Priority::kLow : Priority::kHigh);
}

void Link::Send(const Report& report) {
  outlet_.Write(Framed(absl::StrCat(BytesOf(report.head), Framed(report.json),
                                    report.text)),
                report.head.priority);
}

Command Link::DecodeCommand(absl::string_view frame) {
  return Take<Command>(frame);
}

Report Link::DecodeReport(absl::string_view frame) {
  const auto head = Take<Report::Head>(frame);
  const auto json_size = Take<size_t>(frame);
  return {head, std::string(frame.substr(0, json_size)),
          std::string(frame.substr(json_size))};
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
    if (on_closed_) std::exchange(on_closed_, nullptr)();
    return false;
  }
  received_.append(buffer, size);
  absl::string_view rest = received_;
  while (rest.size() >= sizeof(size_t)) {
    absl::string_view body = rest;
    const auto length = Take<size_t>(body);
    if (body.size() < length) break;
    on_frame_(body.substr(0, length));
    rest = body.substr(length);
  }
  // A fresh string, so that a thousand idle links hold no buffers.
  std::string(rest).swap(received_);
  return true;
}

}  // namespace foster
