// Decides when each job starts, starts again and is stopped. Pure: the job
// table and the time go in, and the supervisor carries out what is due.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "init/supervisor/job_table.h"
#include "init/supervisor/plan.h"
#include "reaper/job/commands.h"

namespace foster {

class Schedule {
 public:
  // Both must outlive this. It keeps each planned job's `id` at its newest run.
  Schedule(Plan& plan, JobTable& table) : plan_(plan), table_(table) {}

  // Enters the planned jobs in the table.
  absl::Status Reserve();

  // A job to launch now, or null. It is given out once.
  JobSpec* TakeDueStart(absl::Time now);
  // When the first pause before a restart ends.
  absl::Time NextRestart() const;
  // The job that must be ready before the next one starts, or 0.
  int64_t awaited() const { return awaited_; }
  // True once each job of the file is ready, and the main job has been given
  // out.
  bool started_up() const {
    return first_runs_ == plan_.jobs.size() && awaited_ == 0;
  }

  // How many planned jobs have had their turn to start.
  size_t first_runs() const { return first_runs_; }

  void OnReady(const Job& job);
  // Takes a `restart` request for the job that `named` is a run of, and returns
  // its newest run. If that has `asked_to_restart`, it is to be stopped first.
  absl::StatusOr<Job*> AskRestart(const Job& named, absl::Time now);
  // Whether a restart could still follow the end of `job`.
  bool MayRestart(const Job& job) const;
  // Enters the next run of a job that has ended, if one follows, and returns
  // the pause before it.
  std::optional<absl::Duration> PlanRestart(int64_t id, absl::Time now);

  // Nothing starts from now on.
  void WindDown() { winding_down_ = true; }
  // The deadlines of StopWithinSec. Only the first call gives them.
  std::optional<command::StopWithin> BeginBudget(absl::Time now);
  absl::Time budget_end() const { return budget_end_; }
  // The jobs to stop now. Ask at the beginning of the stop, and after each end.
  std::vector<Job*> TakeDueStops();
  bool all_stopped() const { return stop_turn_ == kAfterAllTurns; }

 private:
  static constexpr int kBeforeAllTurns = kMainStopTurn - 1;
  static constexpr int kAfterAllTurns = INT32_MAX;

  // What lasts from one run of a job of the file to the next.
  struct FileJob {
    JobSpec* spec;
    std::optional<absl::Duration> timeout_start;  // As it is in the file.
    absl::Time began;                             // Its newest run.
    absl::Time ready_by;           // The end of the tries of its first start.
    absl::Duration failure_pause;  // Before that run, if a failure caused it.
    absl::Time due = absl::InfiniteFuture();
  };

  JobSpec* TakeFirstRun(absl::Time now);
  static void RenewTries(FileJob& job, absl::Time now);
  static std::optional<absl::Duration> PauseAfter(const Job& ended,
                                                  FileJob& job, absl::Time now);
  bool IsWanted(const JobSpec& spec);

  Plan& plan_;
  JobTable& table_;
  std::vector<FileJob> file_jobs_;  // In the order of the plan.
  size_t first_runs_ = 0;
  int64_t awaited_ = 0;
  bool winding_down_ = false;
  absl::Time budget_end_ = absl::InfiniteFuture();
  std::multimap<int, int64_t> stop_order_;  // Ids by their turn.
  int stop_turn_ = kBeforeAllTurns;
};

}  // namespace foster
