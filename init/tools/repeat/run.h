// One run: its triggers, its signal, its timeout and its result.
#pragma once

#include <optional>
#include <string>

#include "init/tools/repeat/file_trigger.h"
#include "init/tools/repeat/run_output.h"
#include "init/tools/repeat/tally.h"
#include "reaper/keeper/keeper_pool.h"

namespace foster {

class Run {
 public:
  // All of these must outlive this.
  Run(const RepeatSettings& repeat, KeeperPool& keepers, FileTrigger& files,
      int64_t number);
  ~Run() { files_.Cancel(file_handle_); }

  // `directory` exists and is empty.
  absl::Status Start(JobSpec spec, const std::string& directory);

  // Ends it without a result: by its ladder, and the second time by KILL.
  void Abandon();

  void OnReport(const Report& report);

  bool ended() const { return end_.has_value(); }
  bool abandoned() const { return abandoned_; }
  // These are for a run that has ended.
  const report::Ended& end() const { return *end_; }
  RunRecord Record() const;
  const RunOutput& output() const { return output_; }

 private:
  bool ReadOutput();
  void SendIfDue();
  void Send(const Command& command);
  int SentSignal() const;
  void Classify(RunRecord& record) const;

  const RepeatSettings& repeat_;
  KeeperPool& keepers_;
  FileTrigger& files_;
  const int64_t number_;

  Fd pipe_;
  Watch readable_;
  RunOutput output_;
  Timer delay_;
  Timer timeout_;
  int file_handle_ = -1;

  bool ready_ = false;
  bool saw_file_;
  bool triggered_ = false;
  bool ending_ = false;
  bool abandoned_ = false;
  std::optional<absl::Time> sent_;
  std::optional<report::Explained>
      timed_out_;  // The explanation, from before the KILL.
  std::optional<report::Ended> end_;
};

}  // namespace foster
