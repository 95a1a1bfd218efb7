// What the parts of the init learn of jobs, after the table has taken it in.
#pragma once

#include "init/supervisor/job_table.h"
#include "reaper/report/reports.h"

namespace foster {

class JobObserver {
 public:
  virtual ~JobObserver() = default;

  virtual void OnStarted(const Job& /*job*/) {}
  virtual void OnReady(const Job& /*job*/) {}
  virtual void OnLeaderEnded(const Job& /*job*/) {}
  virtual void OnEnding(const Job& /*job*/, const report::Ending& /*ending*/) {}
  virtual void OnSuspended(const Job& /*job*/, int /*signal*/) {}
  virtual void OnParentSignalled(const report::ParentSignalled& /*sent*/) {}
  virtual void OnSlow(const report::Slow& /*slow*/) {}
  virtual void OnExplained(const Job& /*job*/,
                           const report::Explained& /*explained*/) {}
  virtual void OnEnded(const Job& /*job*/) {}
};

}  // namespace foster
