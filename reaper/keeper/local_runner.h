// Runs the only job in foster's own process.
#pragma once

#include <optional>

#include "reaper/keeper/job_runner.h"
#include "reaper/keeper/local_engine.h"
#include "reaper/keeper/report_queue.h"

namespace foster {

// Only for a process that has no children yet, and starts its job first of all.
class LocalRunner : public JobRunner {
 public:
  // `reports` must outlive this.
  explicit LocalRunner(ReportQueue& reports) : reports_(reports) {}

  absl::Status Start(const JobSpec& spec) override {
    engine_.emplace(spec, [this, id = spec.id](Report report) {
      reports_.Post(id, std::move(report));
    });
    engine_->Start();
    return absl::OkStatus();
  }
  void Send(int64_t /*id*/, const Command& command) override {
    engine_->Send(command);
  }
  bool HasBystanders() const override { return false; }

  bool WantsDetails(ExitStatus status) const override {
    return engine_->WantsDetails(status);
  }
  void OnChildEnded(const ChildEnd& child) override {
    engine_->OnChildEnded(child);
  }
  void OnChildStopped(pid_t pid, int signal) override {
    engine_->OnChildStopped(pid, signal);
  }
  void OnDrained(Children left) override { engine_->OnDrained(left); }

 private:
  ReportQueue& reports_;
  std::optional<LocalEngine> engine_;
};

}  // namespace foster
