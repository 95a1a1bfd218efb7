// Starts the planned jobs in order, routes signals, and stops all in order.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "init/supervisor/jobs.h"
#include "init/supervisor/plan.h"
#include "init/supervisor/terminal.h"
#include "init/supervisor/verdict.h"

namespace foster {

class Supervisor {
 public:
  // All of these must outlive this.
  Supervisor(Plan& plan, Jobs& jobs, EventLog& events);

  // Enters the planned jobs in the table, and starts none.
  absl::Status Reserve();

  // Does what is due after a turn of the loop. True once all jobs have ended.
  bool Advance();

  void OnSignal(int signal);
  void RequestStop();

  // True from the first cause of the stop on.
  bool winding_down() const { return verdict_.has_cause(); }
  const Verdict& verdict() const { return verdict_; }

 private:
  void OnReport(const Job& job, const Report& report);
  void OnMainReport(const Job& job, const Report& report);
  void OnEnded(const Job& job);
  void StartNext();
  bool StopNext();
  std::vector<int64_t> NextToStop();
  void BeginStop(int signal, int rewritten);
  void Forward(int signal);
  Job* MainJob();

  Plan& plan_;
  Jobs& jobs_;
  EventLog& events_;
  Verdict verdict_;
  Terminal terminal_;

  int64_t main_id_ = 0;  // 0 with Pause.
  size_t launched_ = 0;
  int64_t awaited_ = 0;  // The job that must be ready before the next starts.
  bool started_up_ = false;
  bool stopping_ = false;
  int stop_signal_ = 0;  // After Rewrite; 0 if no signal began the stop.
  absl::flat_hash_set<int64_t> being_stopped_;
};

}  // namespace foster
