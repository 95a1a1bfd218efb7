// Runs a job in this process, with no keeper.
#pragma once

#include <optional>

#include "reaper/job/engine.h"
#include "reaper/keeper/command_queue.h"
#include "reaper/keeper/job_runner.h"

namespace foster {

// An engine behind the same queue as one in a keeper.
class LocalEngine : public Engine {
 public:
  using Engine::Engine;

  void Send(const Command& command) {
    commands_.Push(command);
    deliver_.Post();
  }

 private:
  void DeliverOne() {
    std::optional<Command> next = commands_.PopUrgent();
    if (!next) next = commands_.PopOrdinary();
    if (!next) return;
    deliver_.Post();
    OnCommand(*next);
  }

  CommandQueue commands_;
  Task deliver_{[this] { DeliverOne(); }};
};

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
