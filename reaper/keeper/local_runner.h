// Runs the only job in foster's own process.
#pragma once

#include <optional>
#include <utility>

#include "reaper/job/engine.h"
#include "reaper/keeper/job_runner.h"

namespace foster {

// Only for a process that has no children yet, and starts its job first of all.
class LocalRunner : public JobRunner {
 public:
  absl::Status Start(const JobSpec& spec, ReportSink sink) override {
    engine_.emplace(spec, std::move(sink)).Start();
    return absl::OkStatus();
  }
  void Send(int64_t /*id*/, const Command& command) override {
    engine_->Handle(command);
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
  void OnDrained(bool any_left) override { engine_->OnDrained(any_left); }

 private:
  std::optional<Engine> engine_;
};

}  // namespace foster
