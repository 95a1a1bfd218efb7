// Tells when a file appears in a run's directory, without polling.
#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "reaper/os/event_loop.h"
#include "reaper/os/fd.h"

namespace foster {

// One for all runs: closing an inotify instance takes milliseconds.
class FileTrigger {
 public:
  explicit FileTrigger(std::string name);

  // Returns the handle for Cancel. `on_appear` is called at most once.
  absl::StatusOr<int> Await(const std::string& directory, Callback on_appear);
  // Does nothing for -1.
  void Cancel(int handle);

 private:
  struct Awaited {
    std::string path;
    Callback on_appear;
  };

  void Read();
  void Fire(int handle);

  std::string name_;
  Fd inotify_;
  Watch readable_;
  std::map<int, Awaited> awaited_;
};

}  // namespace foster
