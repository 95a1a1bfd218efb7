// Supervises one job, in a process that is a subreaper. It tells JobLife what
// happens, and makes the system calls for the actions that come back.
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
  // `sink` is report::Ended.
  Engine(JobSpec spec, ReportSink sink,
         KernelProcessTable::ChildLister lister = nullptr);

  void Start();
  // Instead of Start: ends the job as one that never began.
  void FailToStart(const absl::Status& cause);
  // Instead of Start: stops processes that are children already.
  void StopStrays(absl::Time kill_by);

  // Call it only from the loop.
  void Handle(const Command& command);

  bool WantsDetails(ExitStatus status) const override;
  void OnChildEnded(const ChildEnd& child) override;
  void OnChildStopped(pid_t pid, int signal) override;
  void OnDrained(Children left) override;

 private:
  void Obey(const command::Stop& stop);
  void Obey(const command::Kill& kill);
  void Obey(const command::StopWithin& budget);
  void Obey(const command::Forward& forward);
  void Obey(const command::Signal& signal);
  void Obey(const command::Provoke& provoke);
  void Obey(const command::Resume& resume);
  void Obey(const command::Explain& explain);

  void Perform(const Actions& actions);
  void Do(const action::CheckReadiness& check);
  void Do(const action::AnnounceReady& ready);
  void Do(const action::AnnounceEnding& ending);
  void Do(const action::ExplainOverdue& overdue);
  void Do(const action::NameLeaks& leaks);
  void Do(const action::NoteFatalSignal& fatal);
  void Do(const action::TakeStep& take);
  void Do(const action::LookAgain& look);
  void Do(const action::Forward& forward);
  void Do(const action::ReportSlow& slow);
  void Do(const action::Examine& examine);
  void Do(const action::Kill& kill);
  void Do(const action::KillAgain& again);
  void Do(const action::GiveUp& give_up);
  void Do(const action::LimitOutput& limit);
  void Do(const action::FinishOutput& finish);
  void Do(const action::DropOutput& drop);
  void Do(const action::End& end);

  absl::StatusOr<pid_t> SpawnLeader();
  void OnStartMessage(StartMessage message);
  void CancelReadyProbe();
  void OnLeaderEnded(const ChildEnd& child);
  void OnExecStopEnded(const ChildEnd& child);
  void OnDeadline();
  void RunExecStop();
  void HangUp(const Targets& targets);
  void Forward(int signal, Round::Kind kind);
  absl::Duration SendWhatIsDue();
  Explanation Examine(absl::Time deadline) const;

  const JobSpec spec_;
  const ReportSink sink_;
  KernelProcessTable processes_;
  JobLife life_;
  Signaller signaller_;
  Narrator narrator_;
  Spawner leader_spawner_;
  Spawner exec_stop_spawner_;
  Timer deadline_;
  Pacer sender_;  // Runs SendWhatIsDue.
  std::unique_ptr<Pty> pty_;
  Fd pty_input_;  // Until the command has begun.
  std::optional<ReadyProbe> ready_probe_;

  Actions pending_;
  std::optional<Targets> targets_;  // Set during a step that signals.
  pid_t exec_stop_pid_ = 0;
  std::optional<Explanation> examined_;  // Gathered ahead of KILL.
  CauseSet leak_causes_;
};

}  // namespace foster
