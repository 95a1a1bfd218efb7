// Runs each job in a keeper of its own.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "reaper/job/reap_log.h"
#include "reaper/keeper/job_runner.h"
#include "reaper/keeper/link.h"
#include "reaper/keeper/stray_sweep.h"

namespace foster {

class KeeperPool : public JobRunner {
 public:
  // The children that exist now are bystanders: reaped, and never signalled.
  // `on_stray_event`, if set, gets the `reap` event of each child of no job.
  KeeperPool(bool log_reaps, std::function<void(std::string)> on_stray_event);

  absl::Status Start(const JobSpec& spec, ReportSink sink) override {
    return StartWithOutput(spec, std::move(sink), -1);
  }
  // `output` becomes the job's stdout and stderr.
  absl::Status StartWithOutput(const JobSpec& spec, ReportSink sink,
                               int output);
  void Send(int64_t id, const Command& command) override;
  bool HasBystanders() const override { return !bystanders_.empty(); }

  bool WantsDetails(ExitStatus status) const override;
  void OnChildEnded(const ChildEnd& child) override;
  void OnChildStopped(pid_t pid, int signal) override;
  void OnDrained(bool any_left) override;

 private:
  struct Kept {
    JobTrace job;
    std::optional<Link> link;
    std::optional<Report> end;  // Held back until the keeper is gone too.
  };

  static void OnReport(Kept& kept, Report report);
  void OnKeeperEnded(std::unique_ptr<Kept> kept);

  absl::flat_hash_map<pid_t, std::unique_ptr<Kept>> by_pid_;
  absl::flat_hash_map<int64_t, Kept*> by_id_;
  absl::flat_hash_set<pid_t> bystanders_;
  std::function<void(std::string)> on_stray_event_;
  ReapLog stray_log_;
  StraySweep sweep_;
};

}  // namespace foster
