#include "reaper/output/outlet.h"

#include <algorithm>
#include <cerrno>

#include "reaper/os/clock.h"

namespace foster {

Outlet::Outlet(int fd, FdWriter::Sharing sharing, size_t capacity,
               Callback on_change)
    : writer_(fd, sharing),
      capacity_(capacity),
      room_([this, on_change = std::move(on_change)] {
        Pump();
        if (on_change) on_change();
      }) {}

void Outlet::Write(std::string message, Priority priority) {
  if (message.empty()) return;
  if (error_ != 0) Pump();
  const bool was_idle = idle();
  if (!was_idle && !MakeRoom(message.size(), priority)) {
    ++dropped_;
    return;
  }
  total_bytes_ += message.size();
  ++count_by_priority_[static_cast<int>(priority)];
  queue_.push_back({std::move(message), priority});
  if (!was_idle) return;
  last_progress_ = Now();
  Pump();
}

void Outlet::Flush(absl::Duration patience, absl::Time deadline) {
  constexpr int kMostRests = 5;  // A reader that trickles cannot hold us.
  if (error_ != 0) Pump();
  deadline = std::max(deadline, Now() + kLeastFlush);
  const auto settled = [this] { return idle() || error_ != 0; };
  for (int rest = 0; rest < kMostRests && !settled(); ++rest) {
    const absl::Time start = Now();
    RunLoopUntil(settled, std::min(start + patience, deadline));
    if (last_progress_ < start || Now() >= deadline) return;
  }
}

size_t Outlet::Discard() {
  const size_t unsent = total_bytes_ - std::exchange(sent_of_first_, 0);
  while (!queue_.empty()) Remove(queue_.begin());
  room_.Stop();
  return unsent;
}

bool Outlet::MakeRoom(size_t size, Priority priority) {
  const auto fits = [&] { return total_bytes_ + size <= capacity_; };
  for (int lesser = 0; lesser < static_cast<int>(priority); ++lesser) {
    // The first message may be partly written, so it stays.
    auto message = std::next(queue_.begin());
    while (!fits() && count_by_priority_[lesser] > 0 &&
           message != queue_.end()) {
      const bool drop = static_cast<int>(message->priority) == lesser;
      message = drop ? Remove(message) : std::next(message);
      dropped_ += drop ? 1 : 0;
    }
  }
  return fits();
}

void Outlet::Pump() {
  error_ = 0;
  while (!queue_.empty()) {
    const absl::string_view rest =
        absl::string_view(queue_.front().bytes).substr(sent_of_first_);
    const ssize_t written = writer_.Write(rest);
    if (written < 0 && errno != EAGAIN && errno != EINTR) {
      error_ = errno;
      break;
    }
    if (written <= 0) return room_.Start(writer_.fd(), Watch::kWritable);
    last_progress_ = Now();
    sent_of_first_ += written;
    if (static_cast<size_t>(written) < rest.size()) continue;
    sent_of_first_ = 0;
    Remove(queue_.begin());
  }
  room_.Stop();
}

std::list<Outlet::Message>::iterator Outlet::Remove(
    std::list<Message>::iterator message) {
  total_bytes_ -= message->bytes.size();
  --count_by_priority_[static_cast<int>(message->priority)];
  return queue_.erase(message);
}

}  // namespace foster
