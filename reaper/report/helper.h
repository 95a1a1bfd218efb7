// A short-lived fork of an engine that answers one Question. It may block,
// crash or grow, so the engine never waits for it.
#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "reaper/origin.h"
#include "reaper/os/event_loop.h"
#include "reaper/report/question.h"

namespace foster {

inline constexpr char kHelperName[] = "foster-explain";

class Helper {
 public:
  // It gets nothing if the helper has died. It may destroy this.
  using Listener = std::function<void(std::optional<Answer>)>;

  using Logger = std::function<void(const std::string&)>;

  Helper(Listener listener, Logger logger);
  // Kills the process. The collector reaps it.
  ~Helper();

  absl::Status Start(Explainer explainer, Question question);
  // Takes a message that has arrived, without waiting for the loop.
  void Poll();

 private:
  Listener listener_;
  Logger logger_;
  pid_t pid_ = 0;
  Fd socket_;
  Watch readable_;
};

// Gives helpers that were killed a moment to go, so that none outlives its job.
void AwaitKilledHelpers();

// Limits how many helpers run at once in all keepers together. Hundreds would
// take the processors from the engines that must send KILL.
class HelperSlot {
 public:
  // Call it before the first keeper is forked. Until then there is no limit.
  static void ShareWithForks();

  HelperSlot() = default;
  HelperSlot(const HelperSlot&) = delete;
  HelperSlot& operator=(const HelperSlot&) = delete;
  ~HelperSlot() { Release(); }

  // False if none is free. A slot frees itself at `until`, so a keeper that is
  // killed loses none.
  bool Take(absl::Time until);
  void Release();

 private:
  std::atomic<int64_t>* held_ = nullptr;
  int64_t until_ = 0;
};

}  // namespace foster
