// Routes signals, and carries out the starts and stops that the schedule
// decides.
#pragma once

#include "init/supervisor/jobs.h"
#include "init/supervisor/plan.h"
#include "init/supervisor/schedule.h"
#include "init/supervisor/signal_copies.h"
#include "init/supervisor/terminal.h"
#include "init/supervisor/termination_log.h"
#include "init/supervisor/verdict.h"

namespace foster {

class Supervisor {
 public:
  // All of these must outlive this.
  Supervisor(Plan& plan, Jobs& jobs, EventLog& events,
             TerminationLog& termination_log);

  // Enters the planned jobs in the table, and starts none.
  absl::Status Reserve();
  // Starts the first job. The others follow as the loop runs.
  void Begin() { StartDue(); }
  // True once all jobs have ended.
  bool done() const { return schedule_.all_stopped(); }

  void OnSignal(int signal, pid_t sender);
  void RequestStop();
  // Returns the newest run of the job. The one to wait for is that or, if it
  // has `asked_to_restart`, the next.
  absl::StatusOr<Job*> RequestRestart(const Job& named);
  // Runs `callback` once the oneshots of the file have succeeded, which may be
  // at once. No job starts in between, and the main job's user changes no more.
  void AfterOneshots(Callback callback);

  // True from the first cause of the stop on.
  bool winding_down() const { return verdict_.has_cause(); }
  // When StopWithinSec is up, if it has begun.
  absl::Time budget_end() const { return schedule_.budget_end(); }
  const Verdict& verdict() const { return verdict_; }

 private:
  void OnReport(const Job& job, const Report& report);
  void OnReady(const Job& job);
  void OnEnded(const Job& job);
  void OnEnding(const Job& job, const report::Ending& ending);
  void RouteSignal(int signal, bool from_outside);
  void Forward(int signal);
  bool Restart(const Job& job);
  void LogEnd(const Job& job) const;
  void StartDue();
  bool OneshotsAreDone() const;
  void FinishStartUp();
  void BeginStop(int signal, int rewritten);
  void BeginBudget();
  void StopDue();

  Plan& plan_;
  Jobs& jobs_;
  EventLog& events_;
  TerminationLog& termination_log_;
  Schedule schedule_;
  Verdict verdict_;
  Terminal terminal_;
  Callback after_oneshots_;
  SignalCopies copies_;
  Timer restart_timer_;
  int64_t main_id_ = 0;  // 0 with Pause.
  bool started_up_ = false;
  bool stopping_ = false;
  bool timed_outside_ = false;  // As in StopOrder.
  int stop_signal_ = 0;         // After Rewrite; 0 if no signal began the stop.
};

}  // namespace foster
