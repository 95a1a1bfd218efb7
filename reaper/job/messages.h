// What a job's owner and its engine say to each other.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "config/stop_plan.h"
#include "reaper/explain/explanation.h"
#include "reaper/job/job_end.h"
#include "reaper/output/outlet.h"

namespace foster {

// Plain data, so that it can cross to a keeper as it is.
struct Command {
  enum class Kind {
    kStop,     // Begin the ladder, as `order` says.
    kKill,     // Go straight to KILL.
    kForward,  // Pass `signal` on.
    kProvoke,  // The same, or a hangup for 0, and note who was there.
    kResume,   // Continue the leader's group after the terminal stopped it.
    kExplain,  // Answer with kExplained and the same `token`.
  };

  Kind kind = Kind::kStop;
  int signal = 0;
  int64_t token = 0;
  StopOrder order;
};

struct Report {
  enum class Kind {
    kStarted,  // `number` is the leader's pid.
    kReady,
    kLeaderEnded,  // `end.leader` is its status.
    kEnding,       // It is on its way out; KILL is due at `time`.
    kProvoked,     // At `time`. Not sent if the job was on its way out.
    kSuspended,    // `number` is the signal that stopped the leader.
    kEvent,        // `json` is a line for the event log.
    kDropped,      // `number` events were lost on the way.
    kExplained,    // `number` is the token; `json` and `text` explain.
    kEnded,        // `text` says what went wrong, if anything.
  };

  // The part that is plain data.
  struct Head {
    Kind kind = Kind::kEvent;
    int64_t number = 0;
    Priority priority = Priority::kHigh;
    absl::Time time = absl::InfiniteFuture();
    CauseSet causes;
    JobEnd end;
  };

  Head head;
  std::string json;
  std::string text;
};

using ReportSink = std::function<void(const Report&)>;

}  // namespace foster
