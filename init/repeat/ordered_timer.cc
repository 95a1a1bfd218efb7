#include "init/repeat/ordered_timer.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include "reaper/os/files.h"

namespace foster {

OrderedTimer::OrderedTimer(Callback callback)
    : callback_(std::move(callback)), expired_([this] { Fire(); }) {}

absl::Status OrderedTimer::Open() {
  timer_ = Fd(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
  return timer_ ? absl::OkStatus() : SystemError("cannot make a timer");
}

void OrderedTimer::Set(absl::Time when) {
  if (when == absl::InfiniteFuture()) return Cancel();
  const itimerspec once = {.it_value = absl::ToTimespec(when)};
  timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &once, nullptr);
  expired_.Start(timer_.get(), Watch::kReadable);
}

void OrderedTimer::Fire() {
  uint64_t times = 0;
  if (read(timer_.get(), &times, sizeof times) > 0) callback_();
}

}  // namespace foster
