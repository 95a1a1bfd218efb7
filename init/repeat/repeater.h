// Keeps the slots full of runs until an end is reached.
#pragma once

#include <map>
#include <string>

#include "init/repeat/conditions.h"
#include "init/repeat/file_trigger.h"
#include "init/repeat/progress.h"
#include "init/repeat/run.h"
#include "init/repeat/tally.h"
#include "reaper/keeper/keeper_pool.h"
#include "reaper/keeper/signal_sorter.h"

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
  // The Repeater's side of a keeper, which takes one run after another.
  struct Slot {
    std::optional<Link> link;
    RunOrder order;  // The latest.
    bool busy = false;
    int trigger = -1;  // The run's handle in the FileTrigger.
    absl::Time began;
    bool being_explained = false;  // The run's stop waits for that.
    std::optional<RunRecord> record;
  };

  void RunUntilNoneIsWanted();
  void FillSlot();
  bool WantsMoreRuns() const;
  absl::Status StartKeeper();
  void GiveWork(int64_t id);
  absl::Status StartRun(Slot& slot);
  void OnRecord(int64_t id, RunRecord record);
  void OnReport(int64_t id, const Report& report);
  void OnKeeperEnded(int64_t id, const report::Ended& ended);
  void Count(Slot& slot);
  RunRecord RecordLoss(const RunOrder& order, const report::Ended& ended) const;
  void Fail(StartFailure failure);
  void ExplainStuckRuns();
  void AbandonRuns();
  void OnSignal(int signal);

  const RepeatSettings& repeat_;
  JobSpec spec_;
  const std::string scratch_;
  const Load& load_;
  Tally& tally_;
  ReportQueue reports_;
  KeeperPool keepers_;
  SignalSorter signals_;
  FileTrigger files_;
  Timer next_start_;
  std::optional<Progress> progress_;
  std::map<int64_t, Slot> slots_;  // By the keeper's id.
  Fd next_keepers_socket_;         // Only while it is being forked.
  bool alone_ = false;  // A bad run is being tried again, with none beside it.
  absl::Time start_no_later_;
  int64_t started_ = 0;
  int interrupted_by_ = 0;
  std::optional<Command> abandon_by_;  // Set once no more runs are wanted.
  std::optional<StartFailure> failure_;
};

}  // namespace foster
