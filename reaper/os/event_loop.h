// The process's one loop: descriptors and deadlines in, callbacks out.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"

namespace foster {

// A callback may destroy any Task, Timer or Watch, its own too.
using Callback = std::function<void()>;

// Work that the loop does once the current callback has returned, and before it
// waits again.
class Task {
 public:
  explicit Task(Callback callback) : callback_(std::move(callback)) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  ~Task();

  // Several calls before it runs count as one.
  void Post();

 private:
  friend class EventLoop;
  Callback callback_;
  bool posted_ = false;
};

class Timer {
 public:
  explicit Timer(Callback callback) : callback_(std::move(callback)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { Cancel(); }

  // Fires once, from the loop. The infinite future cancels.
  void Set(absl::Time when);
  void Cancel();
  bool is_set() const { return entry_.has_value(); }

 private:
  friend class EventLoop;

  Callback callback_;
  std::optional<std::multimap<absl::Time, Timer*>::iterator> entry_;
};

// Waits for one descriptor's next event and handles it, for less than the loop
// could. A null `timeout` means no limit. False if it cannot wait.
using DirectWait = std::function<bool(const timespec* timeout)>;

// Calls back while a descriptor is ready. It cannot fail: where the kernel
// refuses the watch it calls back every few milliseconds, so a callback must
// not count on readiness. Stop it before the descriptor closes.
class Watch {
 public:
  enum Interest : uint32_t { kPeerGone = 0, kReadable = 1, kWritable = 4 };

  explicit Watch(Callback callback);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() { Stop(); }

  // Does nothing if it has started already. The loop uses `direct`, if given,
  // whenever this is its only watch.
  void Start(int fd, Interest interest, DirectWait direct = nullptr);
  void Stop();

 private:
  friend class EventLoop;

  Callback callback_;
  Timer fallback_;
  int fd_ = -1;
};

// Runs callbacks until `done` holds or `deadline` passes. `done` must only ask:
// work belongs in a Task.
void RunLoopUntil(absl::FunctionRef<bool()> done,
                  absl::Time deadline = absl::InfiniteFuture());

// Gives a fork an empty loop. It must not touch its parent's timers or watches.
void ResetLoopAfterFork();

}  // namespace foster
