// Runs each job in a keeper of its own.
#pragma once

#include <memory>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "reaper/keeper/command_queue.h"
#include "reaper/keeper/job_runner.h"
#include "reaper/keeper/keeper.h"
#include "reaper/keeper/link.h"
#include "reaper/keeper/stray_sweep.h"
#include "reaper/report/reap_log.h"

namespace foster {

class KeeperPool : public JobRunner {
 public:
  // What a keeper runs from its fork on. It must not return.
  using Program = std::function<void(const JobSpec& spec, Fd socket)>;

  // The children that exist now are bystanders: reaped, and never signalled.
  // `reports` must outlive this. `on_stray_event`, if set, gets the `reap`
  // event of each child of no job.
  KeeperPool(ReportQueue& reports, LoggedReaps logged_reaps,
             std::function<void(std::string)> on_stray_event,
             Program program = RunKeeper);

  absl::Status Start(const JobSpec& spec) override;
  void Send(int64_t id, const Command& command) override;
  bool HasBystanders() const override { return !bystanders_.empty(); }

  bool WantsDetails(ExitStatus status) const override;
  void OnChildEnded(const ChildEnd& child) override;
  void OnChildStopped(pid_t pid, int signal) override;
  void OnDrained(Children left) override;

 private:
  struct Kept {
    void Deliver();

    JobTrace job;
    std::optional<Link> link;
    CommandQueue commands;
    bool busy = false;  // With an ordinary command.
    Task deliver{[this] { Deliver(); }};
    std::optional<Report> end;  // Held back until the keeper is gone too.
  };

  void OnFrame(Kept& kept, absl::string_view frame);
  void OnKeeperEnded(Kept& kept);

  ReportQueue& reports_;
  absl::flat_hash_map<pid_t, std::unique_ptr<Kept>> by_pid_;
  absl::flat_hash_map<int64_t, Kept*> by_id_;
  Program program_;
  absl::flat_hash_set<pid_t> bystanders_;
  std::function<void(std::string)> on_stray_event_;
  ReapLog stray_log_;
  StraySweep sweep_;
};

}  // namespace foster
