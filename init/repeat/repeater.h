// Keeps the slots full of runs until an end is reached.
#pragma once

#include <map>
#include <string>

#include "init/repeat/file_trigger.h"
#include "init/repeat/load.h"
#include "init/repeat/progress.h"
#include "init/repeat/tally.h"
#include "reaper/keeper/inbox.h"
#include "reaper/keeper/keeper_pool.h"

namespace foster {

class Repeater {
 public:
  // All of these must outlive this. `scratch` is an empty directory.
  Repeater(const RepeatSettings& repeat, JobSpec spec, std::string scratch,
           const Load& load, Tally& tally);

  // Returns when no run is left.
  void RunAll();

  // The signal that cut it short, or 0.
  int interrupted_by() const { return interrupted_by_; }
  // Set if a run could not even start: that is no flake, and ends it all.
  const std::optional<StartFailure>& failure() const { return failure_; }

 private:
  // The Repeater's side of a run that has begun.
  struct Running {
    int trigger = -1;  // Its handle in the FileTrigger.
    absl::Time began;
    bool being_explained = false;  // Its stop waits for that.
    std::optional<Link> link;
    std::optional<RunRecord> record;
  };

  void FillSlot();
  bool WantsMoreRuns() const;
  absl::Status StartRun();
  void MakeNextDirectory();
  void OnReport(int64_t number, const Report& report);
  void Finish(int64_t number, const report::Ended& ended);
  RunRecord RecordLoss(int64_t number, const report::Ended& ended) const;
  void Fail(StartFailure failure);
  void ExplainStuckRuns();
  void AbandonRuns();
  void OnSignal(int signal);
  std::string Directory(int64_t number) const;

  const RepeatSettings& repeat_;
  JobSpec spec_;
  const std::string scratch_;
  const Load& load_;
  Tally& tally_;
  ReportQueue reports_;
  KeeperPool keepers_;
  Inbox inbox_;
  FileTrigger files_;
  Timer next_start_;
  std::optional<Progress> progress_;
  std::map<int64_t, Running> running_;  // By number.
  Fd next_runs_socket_;  // Only while its keeper is being forked.
  absl::Status next_directory_;
  absl::Time start_no_later_;
  int64_t started_ = 0;
  int interrupted_by_ = 0;
  std::optional<Command> abandon_by_;  // Set once no more runs are wanted.
  std::optional<StartFailure> failure_;
};

}  // namespace foster
