// One run: its output, its triggers, its signal, its timeout and its result.
// It lives in the run's keeper, so that no other run can hold it up. The record
// goes back to the Repeater with the job's last report.
#pragma once

#include <optional>
#include <string>

#include "init/tools/repeat/chaos.h"
#include "init/tools/repeat/message_finder.h"
#include "init/tools/repeat/ordered_timer.h"
#include "init/tools/repeat/record.h"
#include "init/tools/repeat/run_output.h"
#include "reaper/keeper/keeper_hook.h"

namespace foster {

class Run : public KeeperHook {
 public:
  // `repeat` must outlive this. `directory` exists and is empty. The run's
  // variables are added to `spec`.
  Run(const RepeatSettings& repeat, std::string directory, JobSpec& spec);

  absl::Status Prepare(Engine& engine) override;
  // Provoke means that the file of --after-file has appeared. A stop or a kill
  // ends the run without a result.
  void Obey(const Command& command) override;
  void OnReport(Report& report) override;

 private:
  void See(const report::Started& started);
  void See(const report::Ready& ready);
  void See(const report::Provoked& provoked);
  void See(const report::Ending& ending);
  void See(const report::Explained& explained);
  void See(report::Ended& ended);
  void See(const report::LeaderEnded& /*ended*/) {}
  void See(const report::Suspended& /*suspended*/) {}
  void See(const report::ParentSignalled& /*signalled*/) {}
  void See(const report::Event& /*event*/) {}
  void See(const report::EventsDropped& /*dropped*/) {}
  void See(const report::Slow& /*slow*/) {}

  absl::Status CaptureOutput();
  bool ReadOutput();
  void DrainOutput();
  void SendIfDue();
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
  Engine* engine_ = nullptr;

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
  std::optional<report::Explained> timed_out_;  // From before any signal.
  RunRecord record_;
};

}  // namespace foster
