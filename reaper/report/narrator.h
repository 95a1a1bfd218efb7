// The log lines and events of one job.
#pragma once

#include <string>

#include "reaper/job_spec.h"
#include "reaper/report/question.h"
#include "reaper/report/reap_log.h"
#include "reaper/report/reports.h"

namespace foster {

class Narrator {
 public:
  // Both must outlive this.
  Narrator(const JobSpec& spec, const ReportSink& sink);

  ReapLog& reaps() { return reaps_; }
  const ReapLog& reaps() const { return reaps_; }

  // Logs `text`, and keeps it for the report of the job's end.
  void Complain(Level level, absl::string_view text);

  void Reaped(const ChildEnd& child, Parentage parentage, Killer killer);
  void LeaderEnded(const ChildEnd& child, Killer killer);
  void StepTaken(const Step& step);
  void ExecStopFailed(const CommandLine& command, absl::string_view cause);
  void ExecStopEnded(const CommandLine& command, ExitStatus status);
  // `awaited` is what the ready check still waits for, if there is one.
  void Overdue(Limit limit, absl::string_view awaited, const Answer& left);
  void Dumping(const Answer& left);
  void Stacks(absl::string_view text);
  void Denied();
  void Leaked(const std::vector<Process>& living, const Answer& left);
  void Slow(const Answer& left, absl::Duration spent, absl::Duration to_kill);
  void Killed(const Answer& left, absl::Duration spent, bool for_stop_within);
  void GaveUp(const Answer& left, absl::Duration spent);
  void DroppedOutput(size_t bytes);

  // What went wrong so far.
  const std::string& complaints() const { return complaints_; }

 private:
  // Whether the log does not hold this explanation yet. It is taken to follow.
  bool IsNews(const Answer& left);
  void EmitProcesses(absl::string_view event, const Answer& left);

  const JobSpec& spec_;
  const ReportSink& sink_;
  ReapLog reaps_;
  std::string complaints_;
  Gist last_gist_;
  bool told_denied_ = false;
};

}  // namespace foster
