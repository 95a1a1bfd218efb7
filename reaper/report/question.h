// What an engine asks an explainer, and what it gets back. This is all that the
// core knows of explanations.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "config/settings.h"
#include "reaper/os/fd.h"
#include "reaper/signal/recipients.h"

namespace foster {

// The most processes that an event or a reply lists for one job.
inline constexpr size_t kMostListedProcesses = 256;

// Yama shows two files of a process only to its ancestors, and a helper is not
// one. Its engine is, and tries them with the helper's filesystem ids. Ask only
// after being refused: that proves that the attempt does not block.
class Ancestor {
 public:
  virtual ~Ancestor() = default;

  // The text of /proc/THREAD/syscall, or "".
  virtual std::string ReadSystemCall(pid_t thread) = 0;
  // /proc/PID/mem, if it can be opened.
  virtual Fd OpenMemory(pid_t pid) = 0;
};

struct Question {
  // These and their descendants are looked at. The explanation leads with what
  // the first is waiting for.
  std::vector<pid_t> roots;
  int signal = 0;  // The one that the causes speak of, if any.
  // Null if foster did not send the signal.
  const Recipients* history = nullptr;
  std::optional<KillMode> kill_mode;  // Unset if the tree is no job of ours.
  // The explainer gives what it has by then. A little later it is killed.
  absl::Time deadline = absl::InfiniteFuture();
  Ancestor* ancestor = nullptr;  // Null outside a helper.
};

struct Answer {
  std::string text;
  std::string processes_json;  // An array.
  std::string causes;          // The names of all of them, joined by ", ".
  auto Fields() { return std::tie(text, processes_json, causes); }
};

}  // namespace foster
