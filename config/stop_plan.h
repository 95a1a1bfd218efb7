// Works out the ladder that a job's settings call for.
#pragma once

#include <optional>

#include "absl/time/time.h"
#include "absl/types/span.h"
#include "config/settings.h"

namespace foster {

// foster gives up when KILL has ended nothing for this long, or has been tried
// for the longer time in all.
inline constexpr absl::Duration kKillPatience = absl::Seconds(5);
inline constexpr absl::Duration kLongestKilling = absl::Seconds(30);

// Why and how a job is asked to stop.
struct StopOrder {
  bool by_signal = false;  // A signal began it, so StopDelaySec applies.
  int signal = 0;          // That signal, as the default for KillSignal.
  // The signal came to PID 1 from outside, and StopWithinSec is not set. So the
  // platform is timing this stop, and only it knows the grace period.
  bool timed_outside = false;
  bool dumps_first = false;  // It begins with the step `dump`.
  absl::Duration delay;      // The StopDelaySec of the job that it stops with.
  std::optional<int> kill_signal;         // Overrides KillSignal.
  std::optional<absl::Duration> timeout;  // Overrides TimeoutStopSec.
};

// TimeoutStopSec, or its default for this kind of job.
absl::Duration StopTimeout(const JobSettings& job);

// LingerSec, for a wait that must end even if that has no limit.
absl::Duration FiniteLinger(const JobSettings& job);

// How long before a deadline those who have not had KillSignal get it: a
// quarter of the `whole` time, and 2 s at most.
absl::Duration LastCallLead(absl::Duration whole);

// Each of these ladders ends with KILL, and every other step has its time.
Steps PlanStop(const JobSettings& job, const StopOrder& order);
// For what a leader that ended by itself left: the signal steps.
Steps PlanLeakStop(const JobSettings& job);
// For a leader that died of a forwarded signal: from the KillSignal step on.
Steps PlanStopAfterSignal(const JobSettings& job);

// The time from the first step to KILL.
absl::Duration TimeToKill(absl::Span<const Step> ladder);

}  // namespace foster
