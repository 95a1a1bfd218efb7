// A short-lived fork of an engine that answers one Question. It may block,
// crash or grow, so the engine never waits for it.
#pragma once

#include <functional>
#include <optional>

#include "absl/status/status.h"
#include "reaper/origin.h"
#include "reaper/os/event_loop.h"
#include "reaper/report/question.h"

namespace foster {

inline constexpr char kHelperName[] = "foster-explain";

class Helper {
 public:
  // It gets nothing if the helper has died. It may destroy this.
  using Listener = std::function<void(std::optional<Answer>)>;

  explicit Helper(Listener listener);
  // Kills the process. The collector reaps it.
  ~Helper();

  absl::Status Start(Explainer explainer, Question question);
  // Takes a message that has arrived, without waiting for the loop.
  void Poll();

 private:
  Listener listener_;
  pid_t pid_ = 0;
  Fd socket_;
  Watch readable_;
};

// Gives helpers that were killed a moment to go, so that none outlives its job.
void AwaitKilledHelpers();

}  // namespace foster
