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
#include "reaper/keeper/job_runner.h"
#include "reaper/keeper/local_runner.h"
#include "reaper/keeper/signal_sorter.h"

namespace foster {

// What the Repeater asks a keeper to run next.
struct RunOrder {
  int64_t number = 0;
  std::string directory;  // It exists, and is empty.
  bool alone = false;     // A bad run again, with no other beside it.

  auto Fields() { return std::tie(number, directory, alone); }
};
struct FileAppeared {};

// The only frames that go the other way are RunRecords.
using ToRunKeeper = std::variant<FileAppeared, RunOrder>;

// What a keeper of `repeat` runs, from the fork on: one run after another,
// until it gets a command. `to_pool` is the socket that every keeper has.
[[noreturn]] void KeepRuns(const RepeatSettings& repeat, const JobSpec& spec,
                           Fd to_pool, Fd to_repeater);

class Run {
 public:
  // `sink` gets the reports that the Repeater needs while the run lasts.
  Run(const RepeatSettings& repeat, const JobSpec& spec, RunOrder order,
      ReportSink sink);

  void Start();
  // Any command means that the Repeater is cutting the run short.
  void OnCommand(const Command& command);
  void OnFileAppeared();

  const std::optional<report::Ended>& ended() const { return ended_; }
  // Once it has ended. It also keeps or removes the run's files.
  RunRecord Finish();

 private:
  absl::Status Prepare();
  void OnReport(const Report& report);
  void OnExplained(const report::Explained& explained);
  bool ReadOutput();
  void DrainOutput();
  void SendIfDue();
  void SendSignal();
  void SetDeadline(absl::Time deadline);
  void CancelTimers();
  void OnTimeout();
  void Classify(const report::Ended& ended);

  const RepeatSettings& repeat_;
  const JobSpec& spec_;
  const RunOrder order_;
  const ReportSink sink_;

  ReportQueue reports_;
  LocalEngine engine_;
  SignalSorter signals_;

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
  std::optional<report::Ended> ended_;
  RunRecord record_;
};

}  // namespace foster
