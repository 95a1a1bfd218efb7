// Starts the planned jobs in order, routes signals, and stops all in order.
#pragma once

#include "absl/container/flat_hash_set.h"
#include "init/supervisor/jobs.h"
#include "init/supervisor/plan.h"
#include "init/supervisor/terminal.h"
#include "init/supervisor/termination_log.h"
#include "init/supervisor/verdict.h"

namespace foster {

class Supervisor : public JobObserver {
 public:
  // All of these must outlive this.
  Supervisor(Plan& plan, Jobs& jobs, EventLog& events,
             TerminationLog& termination_log);

  // Enters the planned jobs in the table, and starts none.
  absl::Status Reserve();
  // Starts the first job. The others follow as the loop runs.
  void Begin() { StartNext(); }
  // True once all jobs have ended.
  bool done() const { return done_; }

  void OnSignal(int signal, pid_t sender);
  void RequestStop();

  // True from the first cause of the stop on.
  bool winding_down() const { return verdict_.has_cause(); }
  // When StopWithinSec is up, if it has begun.
  absl::Time budget_end() const { return budget_end_; }
  const Verdict& verdict() const { return verdict_; }

  void OnStarted(const Job& job) override;
  void OnReady(const Job& job) override;
  void OnLeaderEnded(const Job& job) override;
  void OnEnding(const Job& job, const report::Ending& ending) override;
  void OnSuspended(const Job& job, int signal) override;
  void OnParentSignalled(const report::ParentSignalled& sent) override;
  void OnSlow(const report::Slow& slow) override;
  void OnEnded(const Job& job) override;

 private:
  struct SignalCopy {
    int signal = 0;
    pid_t sender = 0;
    absl::Time when;
  };

  static bool IsSecondCopy(const SignalCopy& copy, SignalCopy& own,
                           SignalCopy& other);
  void TakeSignal(int signal);
  void Forward(int signal);
  void LogEnd(const Job& job) const;
  void StartNext();
  void BeginStop(int signal, int rewritten);
  void BeginBudget();
  void StopNext();
  std::vector<int64_t> NextToStop();
  Job* LiveJob(int64_t id);

  Plan& plan_;
  Jobs& jobs_;
  EventLog& events_;
  TerminationLog& termination_log_;
  Verdict verdict_;
  Terminal terminal_;
  int64_t main_id_ = 0;  // 0 with Pause.
  // A process can signal both foster and the main job's keeper, as `kill -1`
  // does. These are the last signals that came each way.
  SignalCopy direct_;
  SignalCopy relayed_;

  size_t launched_ = 0;
  int64_t awaited_ = 0;  // The job that must be ready before the next starts.
  bool started_up_ = false;

  bool stopping_ = false;
  int stop_signal_ = 0;  // After Rewrite; 0 if no signal began the stop.
  absl::Time budget_end_ = absl::InfiniteFuture();
  absl::flat_hash_set<int64_t> being_stopped_;
  bool spawned_jobs_stopped_ = false;
  std::vector<int64_t> not_yet_stopped_;  // The planned jobs, in start order.
  bool done_ = false;
};

}  // namespace foster
