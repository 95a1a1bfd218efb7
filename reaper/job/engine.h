// Supervises one job in a process that is a subreaper: the one engine. It feeds
// what happens to JobLife, and carries out the actions that come back.
#pragma once

#include <memory>
#include <optional>

#include "reaper/job/collector.h"
#include "reaper/job/job_life.h"
#include "reaper/job/messages.h"
#include "reaper/job/narrator.h"
#include "reaper/job/pty.h"
#include "reaper/job/ready_probe.h"
#include "reaper/job/signaller.h"
#include "reaper/spawn/spawner.h"

namespace foster {

class Engine : public ChildObserver {
 public:
  // By default every child of this process is the job's. The last report to
  // `sink` is kEnded.
  Engine(JobSpec spec, ReportSink sink,
         Signaller::ChildLister lister = nullptr);

  void Start();

  // Instead of Start: ends the job as one that never began.
  void FailToStart(const absl::Status& cause);

  // Instead of Start: stops processes that are children already.
  void StopStrays(absl::Time kill_by);

  void Handle(const Command& command);

  bool WantsDetails(ExitStatus status) const override;
  void OnChildEnded(const ChildEnd& child) override;
  void OnChildStopped(pid_t pid, int signal) override;
  void OnDrained(bool any_left) override;

 private:
  absl::StatusOr<pid_t> SpawnLeader();
  void OnStartMessage(StartMessage message);
  void OnLeaderEnded(const ChildEnd& child);
  bool DiedOfStopSignal(const ChildEnd& child);
  void BecomeReady();

  void Perform(const Actions& actions);
  void PerformOne(Action action);
  void TakeStep(const Step& step);
  void RunExecStop();
  void HangUp();
  void Forward(int signal, bool with_snapshot);
  void Provoke(int signal);
  absl::Duration LookAgain();
  Explanation Examine(absl::Time deadline) const;
  void End();
  void Tell(Report::Kind kind, int64_t number = 0);

  const JobSpec spec_;
  const ReportSink sink_;
  OwnChildren own_children_;
  JobLife life_;
  Signaller signaller_;
  Narrator narrator_;
  Spawner leader_spawner_;
  Spawner exec_stop_spawner_;
  Timer deadline_;
  Pacer look_again_;
  std::unique_ptr<Pty> pty_;
  std::optional<ReadyProbe> ready_probe_;

  pid_t exec_stop_pid_ = 0;
  ExitStatus leader_status_;
  std::optional<int> failed_status_;     // Set if the command never began.
  std::optional<Explanation> examined_;  // Gathered ahead of KILL.
  SignalSet forwarded_;
  CauseSet leak_causes_;
  int leaked_ = 0;
  bool ending_ = false;
  bool sent_kill_ = false;
};

}  // namespace foster
