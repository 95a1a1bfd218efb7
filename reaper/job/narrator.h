// The log lines and events of one job.
#pragma once

#include <string>

#include "reaper/job/job_life.h"
#include "reaper/job/messages.h"
#include "reaper/job/reap_log.h"
#include "reaper/spawn/job_spec.h"

namespace foster {

// "" for the main job, else "job NAME: ".
std::string LogPrefix(const JobSettings& job);

class Narrator {
 public:
  // Both must outlive this.
  Narrator(const JobSpec& spec, const ReportSink& sink);

  ReapLog& reaps() { return reaps_; }
  const ReapLog& reaps() const { return reaps_; }

  // Logs `text`, and keeps it for the report of the job's end.
  void Complain(Level level, absl::string_view text);

  void Reaped(const ChildEnd& child, bool orphan, bool foster_sent_kill);
  void LeaderEnded(const ChildEnd& child, bool foster_sent_kill);
  void StepTaken(const Step& step);
  void LimitHit(JobLife::Limit limit);
  void Denied();
  void Leaked(const Explanation& left, int count);
  void Slow(const Explanation& left, absl::Duration spent,
            absl::Duration to_kill);
  void Killed(const Explanation& left, absl::Duration spent);
  void GaveUp(const Explanation& left);
  void DroppedOutput(size_t bytes);

  // What went wrong so far.
  const std::string& complaints() const { return complaints_; }

 private:
  void Emit(std::string line, Priority priority);
  void Stuck(Level level, absl::string_view headline, const Explanation& left);

  const JobSpec& spec_;
  const ReportSink& sink_;
  ReapLog reaps_;
  std::string complaints_;
  bool told_denied_ = false;
};

// The most processes that an event or a reply lists for one job.
inline constexpr size_t kMostListedProcesses = 256;

}  // namespace foster
