// What JobLife tells the engine to do.
#pragma once

#include <variant>
#include <vector>

#include "reaper/report/job_end.h"
#include "reaper/signal/route.h"

namespace foster {

namespace action {

struct CheckReadiness {};
struct AnnounceReady {};
// The job is on its way out, or its KILL has moved closer.
struct AnnounceEnding {
  bool on_ladder = false;
  absl::Time kill_time;
};
// Begin an explanation, for an action that is due at this time.
struct Examine {
  absl::Time due;
};
// These two, Kill and GiveUp tell what Examine has found by then.
struct ReportOverdue {
  Limit limit = Limit::kNone;
};
struct ReportLeaks {};
// The leader has died of `signal`, so whoever else got it may be draining.
struct NoteFatalSignal {
  int signal = 0;
  bool from_keyboard = false;
};
// Any step but KILL.
struct TakeStep {
  Step step;
  absl::Time ends;
  bool may_use_term = false;  // For one that cannot heed the step's signal.
  bool may_skip = false;      // A PTY's HUP, which is only meant for shells.
};
// Send the step's signal to those who have become due.
struct LookAgain {
  Stage stage = Stage::kEarly;
};
struct Forward {
  int signal = 0;
};
struct ReportSlow {
  absl::Duration spent;
  absl::Duration to_kill;
};
struct Kill {
  absl::Duration spent;
  bool for_stop_within = false;  // That budget ran out before the ladder did.
};
struct KillAgain {};
struct GiveUp {
  absl::Duration spent;
};
// From now on, a stalled reader costs terminal output and not time.
struct LimitOutput {};
// For these two, call JobLife::OutputDone once no terminal output is left.
struct FinishOutput {};
struct DropOutput {};
struct End {
  JobEnd end;
};

}  // namespace action

using Action = std::variant<
    action::CheckReadiness, action::AnnounceReady, action::AnnounceEnding,
    action::ReportOverdue, action::ReportLeaks, action::NoteFatalSignal,
    action::TakeStep, action::LookAgain, action::Forward, action::ReportSlow,
    action::Examine, action::Kill, action::KillAgain, action::GiveUp,
    action::LimitOutput, action::FinishOutput, action::DropOutput, action::End>;
using Actions = std::vector<Action>;

}  // namespace foster
