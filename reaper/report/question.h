// What an engine asks an explainer, and what it gets back. This is all that the
// core knows of explanations.
#pragma once

#include <sys/types.h>

#include <array>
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

// What a helper can have its engine do.
class EngineLink {
 public:
  virtual ~EngineLink() = default;

  // Returns once `text` is in the log.
  virtual void Log(const std::string& text) = 0;

  // Yama shows two files of a process only to its ancestors, and a helper is
  // not one. Its engine is, and tries them with the helper's filesystem ids.
  // Ask only after being refused: that proves that the attempt does not block.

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
  EngineLink* engine = nullptr;  // Null outside a helper.
  bool wants_stacks = false;     // They go to the log, and the answer is empty.
};

// Two answers with the same gist blame the same process for the same reason.
struct Gist {
  pid_t holder = 0;
  int cause = 0;
  bool operator==(const Gist&) const = default;
};

struct Answer {
  std::string text;
  std::string processes_json;  // An array.
  std::string causes;          // The names of all of them, joined by ", ".
  Gist gist;
  // It is out of date once one of these processes has ended. 0 is none.
  std::array<pid_t, 2> premises = {};
  auto Fields() {
    return std::tie(text, processes_json, causes, gist, premises);
  }
};

}  // namespace foster
