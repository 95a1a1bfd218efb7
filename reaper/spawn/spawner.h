// Starts a command without ever waiting for it: the one spawner.
#pragma once

#include <functional>

#include "absl/status/statusor.h"
#include "reaper/launch.h"
#include "reaper/os/event_loop.h"
#include "reaper/os/start_channel.h"

namespace foster {

class Spawner {
 public:
  // Gets each message up to the first that is a failure or `closed`.
  using Listener = std::function<void(StartMessage)>;

  explicit Spawner(Listener listener);

  // The child leads a process group of its own.
  absl::StatusOr<pid_t> Spawn(const Launch& launch);

  // Delivers what is waiting. Call it when the child is reaped, which can
  // come first.
  void Poll();

 private:
  Listener listener_;
  Fd channel_;
  Watch watch_;
};

}  // namespace foster
