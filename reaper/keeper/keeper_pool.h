// Runs each job in a keeper of its own.
#pragma once

#include <memory>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "reaper/job/reap_log.h"
#include "reaper/keeper/command_queue.h"
#include "reaper/keeper/job_runner.h"
#include "reaper/keeper/keeper_hook.h"
#include "reaper/keeper/link.h"
#include "reaper/keeper/stray_sweep.h"

namespace foster {

class KeeperPool : public JobRunner {
 public:
  // The children that exist now are bystanders: reaped, and never signalled.
  // `reports` must outlive this. `on_stray_event`, if set, gets the `reap`
  // event of each child of no job.
  KeeperPool(ReportQueue& reports, LoggedReaps logged_reaps,
             std::function<void(std::string)> on_stray_event);

  // Gives each job a hook. The specs must then differ in their ids alone, since
  // a keeper whose job has ended empty runs the next one, which saves a fork.
  void UseHooks(HookMaker make_hook) { make_hook_ = std::move(make_hook); }
  // Ends and reaps the keepers that are waiting for such a next job.
  void EndIdleKeepers();

  absl::Status Start(const JobSpec& spec) override;
  void Send(int64_t id, const Command& command) override;
  void Withdraw(int64_t id, const command::Explain& explain) override;
  bool HasBystanders() const override { return !bystanders_.empty(); }

  bool WantsDetails(ExitStatus status) const override;
  void OnChildEnded(const ChildEnd& child) override;
  void OnChildStopped(pid_t pid, int signal) override;
  void OnDrained(Children left) override;

 private:
  struct Kept {
    void Deliver();

    pid_t pid = 0;
    JobTrace job;
    std::optional<Link> link;
    CommandQueue commands;
    bool busy = false;  // With an ordinary command.
    Task deliver{[this] { Deliver(); }};
    std::optional<Report> end;  // Held back until the keeper is gone too.
  };

  absl::StatusOr<Kept*> ForkKeeper(const JobSpec& spec);
  Kept* WakeKeeper(int64_t id);
  void OnFrame(Kept& kept, absl::string_view frame);
  void OnKeeperEnded(Kept& kept);

  ReportQueue& reports_;
  absl::flat_hash_map<pid_t, std::unique_ptr<Kept>> by_pid_;
  absl::flat_hash_map<int64_t, Kept*> by_id_;
  std::vector<Kept*> idle_;
  HookMaker make_hook_;
  absl::flat_hash_set<pid_t> bystanders_;
  std::function<void(std::string)> on_stray_event_;
  ReapLog stray_log_;
  StraySweep sweep_;
};

}  // namespace foster
