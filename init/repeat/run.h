// One run: its output, its triggers, its signal, its timeout and its result.
// It lives in the run's keeper, so that no other run can hold it up.
#pragma once

#include <optional>
#include <string>

#include "init/repeat/chaos.h"
#include "init/repeat/message_finder.h"
#include "init/repeat/ordered_timer.h"
#include "init/repeat/record.h"
#include "init/repeat/run_output.h"
#include "reaper/keeper/inbox.h"
#include "reaper/keeper/local_engine.h"
#include "reaper/keeper/owner_link.h"
#include "reaper/keeper/report_queue.h"

namespace foster {

// The only frame that the Repeater sends to a Run. The only one that comes back
// is its RunRecord.
struct FileAppeared {};

class Run {
 public:
  // What a keeper of `repeat` runs, from the fork on. `directory` exists and is
  // empty. `to_pool` is every keeper's socket, and `to_repeater` the run's own.
  [[noreturn]] static void Main(const RepeatSettings& repeat,
                                std::string directory, const JobSpec& spec,
                                Fd to_pool, Fd to_repeater);

 private:
  Run(const RepeatSettings& repeat, std::string directory, const JobSpec& spec,
      Fd to_pool, Fd to_repeater);

  absl::Status Prepare();
  // Any command means that the Repeater is cutting the run short.
  void OnCommand(const Command& command);
  void OnReport(const Report& report);

  void Handle(const report::Started& started);
  void Handle(const report::Ready& ready);
  void Handle(const report::Ending& ending);
  void Handle(const report::Explained& explained);
  void Handle(const report::Ended& ended);
  template <typename Other>
  void Handle(const Other& /*of_no_interest*/) {}

  absl::Status CaptureOutput();
  bool ReadOutput();
  void DrainOutput();
  void SendIfDue();
  void SendSignal();
  void SetDeadline(absl::Time deadline);
  void CancelTimers();
  void OnTimeout();
  void Classify(const report::Ended& ended);
  int SentSignal() const;

  const RepeatSettings& repeat_;
  const std::string directory_;
  const Identity identity_;
  const bool hang_gets_ladder_;
  const int64_t chaos_number_;

  OwnerLink pool_;
  Link repeater_;
  ReportQueue reports_;
  LocalEngine engine_;
  Inbox inbox_;

  Fd pipe_;
  Watch readable_;
  RunOutput output_;
  MessageFinder message_;
  Timer delay_;
  OrderedTimer timeout_;
  std::optional<Chaos> chaos_;

  bool ready_ = false;
  bool saw_file_;
  bool triggered_ = false;
  absl::Time began_;
  std::optional<absl::Time> sent_;
  std::optional<absl::Time> ending_;
  bool timed_out_ = false;
  bool cut_short_ = false;
  std::optional<report::Explained> explained_;  // From before any stop.
  RunRecord record_;
};

}  // namespace foster
