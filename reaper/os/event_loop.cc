#include "reaper/os/event_loop.h"

#include <poll.h>
#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "reaper/os/clock.h"
#include "reaper/os/fd.h"

namespace foster {

static_assert(+Watch::kReadable == +EPOLLIN && +Watch::kWritable == +EPOLLOUT);

class EventLoop {
 public:
  static EventLoop& Get() {
    if (current == nullptr) current = new EventLoop;
    return *current;
  }

  void RunOnce() {
    if (!tasks.empty()) return RunTasks();
    Wait();
    for (int i = 0; i < ready_count; ++i) {
      if (auto* watch = static_cast<Watch*>(ready[i].data.ptr)) {
        Call(watch->callback_);
      }
    }
    ready_count = 0;
    RunTasks();
    if (timers.empty()) return;
    // A timer that a callback sets is later than `now`, so it waits its turn.
    const absl::Time now = Now();
    while (!timers.empty() && timers.begin()->first < now) {
      Timer& timer = *timers.begin()->second;
      timer.Cancel();
      Call(timer.callback_);
    }
  }

  // Calls a copy, since the callback may destroy its owner.
  static void Call(const Callback& callback) { Callback{callback}(); }

  static inline EventLoop* current = nullptr;

  Fd epoll{epoll_create1(EPOLL_CLOEXEC)};
  std::vector<Task*> tasks;
  std::multimap<absl::Time, Timer*> timers;
  std::array<epoll_event, 32> ready{};
  int ready_count = 0;
  int watch_count = 0;
  const Watch* direct_owner = nullptr;
  DirectWait direct_wait;

 private:
  static int WholeMilliseconds(const timespec& span) {
    constexpr time_t kDay = 86'400;
    return static_cast<int>(std::min(span.tv_sec, kDay) * 1000 +
                            span.tv_nsec / 1'000'000);
  }

  void RunTasks() {
    while (!tasks.empty()) {
      Task& task = *tasks.front();
      tasks.erase(tasks.begin());
      task.posted_ = false;
      Call(task.callback_);
    }
  }

  void Wait() {
    timespec left{};
    const timespec* timeout = nullptr;
    if (!timers.empty()) {
      left = absl::ToTimespec(
          std::max(timers.begin()->first - Now(), absl::ZeroDuration()));
      timeout = &left;
    }
    if (watch_count == 1 && direct_owner != nullptr && direct_wait(timeout))
      return;
    // ppoll is exact, but after a freeze it waits out what was left before it.
    // So it gets only what is less than epoll's unit, a millisecond.
    const int whole = timeout == nullptr ? -1 : WholeMilliseconds(left);
    pollfd any = {.fd = epoll.get(), .events = POLLIN};
    if (whole == 0 && ppoll(&any, 1, timeout, nullptr) == 0) return;
    ready_count = epoll_wait(epoll.get(), ready.data(), ready.size(), whole);
  }
};

namespace {

constexpr absl::Duration kFallbackPeriod = absl::Milliseconds(10);

}  // namespace

Task::~Task() {
  if (posted_) std::erase(EventLoop::Get().tasks, this);
}

void Task::Post() {
  if (!std::exchange(posted_, true)) EventLoop::Get().tasks.push_back(this);
}

void Timer::Set(absl::Time when) {
  Cancel();
  if (when == absl::InfiniteFuture()) return;
  entry_ = EventLoop::Get().timers.emplace(std::max(when, Now()), this);
}

void Timer::Cancel() {
  if (entry_) EventLoop::Get().timers.erase(*entry_);
  entry_.reset();
}

Watch::Watch(Callback callback)
    : callback_(std::move(callback)), fallback_([this] {
        fallback_.Set(Now() + kFallbackPeriod);
        EventLoop::Call(callback_);
      }) {}

void Watch::Start(int fd, Interest interest, DirectWait direct) {
  if (fd_ >= 0) return;
  fd_ = fd;
  EventLoop& loop = EventLoop::Get();
  ++loop.watch_count;
  if (direct) {
    loop.direct_owner = this;
    loop.direct_wait = std::move(direct);
  }
  epoll_event event = {.events = interest, .data = {.ptr = this}};
  if (epoll_ctl(loop.epoll.get(), EPOLL_CTL_ADD, fd, &event) != 0) {
    fallback_.Set(Now() + kFallbackPeriod);
  }
}

void Watch::Stop() {
  if (fd_ < 0) return;
  EventLoop& loop = EventLoop::Get();
  --loop.watch_count;
  if (loop.direct_owner == this) loop.direct_owner = nullptr;
  // Closing would not be enough: a fork may still hold a copy.
  if (!fallback_.is_set()) {
    epoll_ctl(loop.epoll.get(), EPOLL_CTL_DEL, fd_, nullptr);
  }
  fallback_.Cancel();
  fd_ = -1;
  for (int i = 0; i < loop.ready_count; ++i) {
    if (loop.ready[i].data.ptr == this) loop.ready[i].data.ptr = nullptr;
  }
}

void RunLoopUntil(absl::FunctionRef<bool()> done, absl::Time deadline) {
  bool expired = false;
  Timer timer([&expired] { expired = true; });
  timer.Set(deadline);
  while (!expired && !done()) EventLoop::Get().RunOnce();
}

void ResetLoopAfterFork() { EventLoop::current = nullptr; }

}  // namespace foster
