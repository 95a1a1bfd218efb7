// Supervises one job, in a process that is a subreaper. It tells JobLife what
// happens, and makes the system calls for the actions that come back.
#pragma once

#include <memory>
#include <optional>

#include "reaper/job/collector.h"
#include "reaper/job/commands.h"
#include "reaper/job/job_life.h"
#include "reaper/report/examination.h"
#include "reaper/report/narrator.h"
#include "reaper/report/reports.h"
#include "reaper/report/stack_dump.h"
#include "reaper/signal/signaller.h"
#include "reaper/spawn/ready_probe.h"
#include "reaper/spawn/spawner.h"
#include "reaper/streams/job_streams.h"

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
  void OnCommand(const Command& command);

  bool WantsDetails(ExitStatus status) const override;
  void OnChildEnded(const ChildEnd& child) override;
  void OnChildStopped(pid_t pid, int signal) override;
  void OnDrained(Children left) override;

 private:
  void Handle(const command::Stop& stop);
  void Handle(const command::Kill& kill);
  void Handle(const command::StopWithin& budget);
  void Handle(const command::Forward& forward);
  void Handle(const command::HangUp& hang_up);
  void Handle(const command::Resize& resize);
  void Handle(const command::Resume& resume);
  void Handle(const command::Explain& explain);

  void Perform(const Actions& actions);
  void Handle(const action::CheckReadiness& check);
  void Handle(const action::AnnounceReady& ready);
  void Handle(const action::AnnounceEnding& ending);
  void Handle(const action::ReportOverdue& overdue);
  void Handle(const action::ReportLeaks& leaks);
  void Handle(const action::NoteFatalSignal& fatal);
  void Handle(const action::TakeStep& take);
  void Handle(const action::LookAgain& look);
  void Handle(const action::Forward& forward);
  void Handle(const action::ReportSlow& slow);
  void Handle(const action::Examine& examine);
  void Handle(const action::Kill& kill);
  void Handle(const action::KillAgain& again);
  void Handle(const action::GiveUp& give_up);
  void Handle(const action::LimitOutput& limit);
  void Handle(const action::FinishOutput& finish);
  void Handle(const action::DropOutput& drop);
  void Handle(const action::End& end);

  absl::StatusOr<pid_t> SpawnLeader();
  void OnStartMessage(StartMessage message);
  void CancelReadyProbe();
  void OnLeaderEnded(const ChildEnd& child);
  void OnExecStopEnded(const ChildEnd& child);
  void OnDeadline();
  void RunExecStop();
  void FinishStep();
  void Forward(int signal);
  void AfterSending();
  absl::Duration SendWhatIsDue();
  Question Ask() const;
  void AnswerRequests();

  const JobSpec spec_;
  const ReportSink sink_;
  KernelProcessTable processes_;
  JobLife life_;
  Signaller signaller_;
  Narrator narrator_;
  Spawner leader_spawner_;
  Spawner exec_stop_spawner_;
  Timer deadline_;
  // These two run SendWhatIsDue.
  Pacer sender_;
  Timer signallers_turn_;
  Timer watch_leader_;
  JobStreams streams_;
  std::optional<ReadyProbe> ready_probe_;

  Actions pending_;
  Stage stage_ = Stage::kEarly;
  pid_t exec_stop_pid_ = 0;
  size_t exec_stop_index_ = 0;
  int leaked_ = 0;
  std::string leak_causes_;

  Examination for_deadline_;
  Examination for_slow_stop_;
  Examination for_request_;
  StackDump dump_;
  std::optional<command::Explain> next_request_;
};

}  // namespace foster
