// What a job's owner tells its engine. Commands are plain data. They are
// queued, and then delivered from the loop.
#pragma once

#include <variant>

#include "config/stop_plan.h"

namespace foster {

namespace command {

// These three overtake all others, and are never dropped.
struct Stop {
  StopOrder order;
  absl::Time asked_at;  // The ladder's time counts from here.
};
struct Kill {};
// Sets the job's share of StopWithinSec, and begins no stop before then.
struct StopWithin {
  absl::Time signal_by;
  absl::Time kill_by;
};

// Passes on a signal that foster got, or was asked to send.
struct Forward {
  int signal = 0;
};
// These two are for a job with a PTY. After a new size, the kernel sends WINCH.
struct HangUp {};
struct Resize {
  TerminalSize size;
};
// Continues the leader's group after the terminal stopped it.
struct Resume {};
// The answer is report::Explained. Tokens must grow, since one answer serves
// all the requests that were waiting.
struct Explain {
  int64_t token = 0;
};

}  // namespace command

using Command = std::variant<command::Stop, command::Kill, command::StopWithin,
                             command::Forward, command::HangUp, command::Resize,
                             command::Resume, command::Explain>;

}  // namespace foster
