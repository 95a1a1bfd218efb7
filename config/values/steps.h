// The steps of a stop ladder, and their spelling.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace foster {

struct Step {
  enum class Kind { kWait, kExec, kInput, kHangup, kDump, kSignal };

  Kind kind = Kind::kWait;
  int signal = 0;
  std::optional<absl::Duration> time;  // Unset: TimeoutStopSec.

  bool IsKill() const;
  bool operator==(const Step&) const = default;
};

using Steps = std::vector<Step>;

Step SignalStep(int signal, std::optional<absl::Duration> time = std::nullopt);

// Reads `exec,wait:5s,input,hangup,QUIT:20s,TERM`.
absl::StatusOr<Steps> ParseSteps(absl::string_view text);

// The step without its time: "wait", "TERM".
std::string StepName(const Step& step);

std::string FormatSteps(const Steps& steps);

}  // namespace foster
