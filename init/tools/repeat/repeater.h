// Keeps the slots full of runs until an end is reached.
#pragma once

#include <map>
#include <string>

#include "init/tools/repeat/run.h"
#include "reaper/keeper/inbox.h"

namespace foster {

class Repeater {
 public:
  // All of these must outlive this. `scratch` is an empty directory.
  Repeater(const RepeatSettings& repeat, const JobSpec& spec,
           std::string scratch, Tally& tally);

  // Returns when no run is left.
  void RunAll();

  // The signal that cut it short, or 0.
  int interrupted_by() const { return interrupted_by_; }
  // Set if a run could not even start: that is no flake, and ends it all.
  const std::optional<StartFailure>& failure() const { return failure_; }

 private:
  void OnReport(int64_t number, const Report& report);
  void StartRuns();
  bool WantsMoreRuns() const;
  absl::Status StartRun();
  void Finish(int64_t number, const Run& run);
  absl::Status Keep(const RunRecord& record, const Run& run) const;
  void Fail(StartFailure failure);
  void OnSignal(int signal);
  std::string Directory(int64_t number) const;

  const RepeatSettings& repeat_;
  const JobSpec& spec_;
  const std::string scratch_;
  Tally& tally_;
  ReportQueue reports_;
  KeeperPool keepers_;
  Inbox inbox_;
  FileTrigger files_;
  std::map<int64_t, Run> runs_;
  absl::Time start_no_later_;
  int64_t started_ = 0;
  int interrupted_by_ = 0;
  std::optional<StartFailure> failure_;
};

}  // namespace foster
