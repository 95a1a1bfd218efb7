#include "reaper/job/narrator.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "config/text/printable.h"
#include "config/values/time_span.h"
#include "reaper/explain/explanation_json.h"
#include "reaper/explain/explanation_text.h"
#include "reaper/explain/wording.h"
#include "reaper/output/event.h"

namespace foster {
namespace {

// The setting that gives this job more time.
absl::string_view MoreTime(const JobSettings& job) {
  const bool ladder_decides = absl::c_any_of(
      job.stop_ladder,
      [](const Step& step) { return step.time || step.IsKill(); });
  return ladder_decides ? "--stop-ladder (StopLadder), with --timeout-stop "
                          "(TimeoutStopSec) for steps with no time,"
                        : "--timeout-stop (TimeoutStopSec)";
}

}  // namespace

std::string LogPrefix(const JobSettings& job) {
  return job.role == JobRole::kMain || job.role == JobRole::kRepeated
             ? ""
             : absl::StrCat("job ", job.name, ": ");
}

Narrator::Narrator(const JobSpec& spec, const ReportSink& sink)
    : spec_(spec), sink_(sink), reaps_(spec.log_reaps) {}

void Narrator::Complain(Level level, absl::string_view text) {
  const std::string line = absl::StrCat(LogPrefix(spec_.settings), text,
                                        absl::EndsWith(text, "\n") ? "" : "\n");
  LogText(level, line);
  complaints_ += line;
}

void Narrator::Reaped(const ChildEnd& child, bool orphan,
                      bool foster_sent_kill) {
  if (orphan)
    reaps_.OnOrphan(LogPrefix(spec_.settings), child, foster_sent_kill);
  if (spec_.wants_events) {
    Emit(ReapEvent(spec_.settings.name, child, orphan), Priority::kLow);
  }
}

void Narrator::LeaderEnded(const ChildEnd& child, bool foster_sent_kill) {
  const absl::string_view remark =
      reaps_.MemoryRemark(child.status, foster_sent_kill);
  if (remark.empty()) return;
  Complain(Level::kWarning, absl::StrCat(ProcessLabel({child.pid, child.comm}),
                                         " ", child.status.Describe(), remark));
}

void Narrator::StepTaken(const Step& step) {
  Log(Level::kVerbose, LogPrefix(spec_.settings), "stop step ", StepName(step));
  if (!spec_.wants_events) return;
  Emit(NewJobEvent("step", spec_.settings.name, spec_.id)
           .String("step", StepName(step))
           .Line(),
       Priority::kNormal);
}

void Narrator::LimitHit(JobLife::Limit limit) {
  const JobSettings& job = spec_.settings;
  if (limit == JobLife::Limit::kRuntime) {
    Complain(
        Level::kWarning,
        absl::StrCat("still running after ", FormatTimeSpan(job.runtime_max),
                     ", the limit of --runtime-max (RuntimeMaxSec); stopping"));
  } else if (limit == JobLife::Limit::kStart) {
    Complain(
        Level::kError,
        absl::StrCat(
            "not ready after ",
            FormatTimeSpan(job.timeout_start.value_or(kDefaultTimeoutStart)),
            ": nothing accepts at or wrote ", Quoted(job.ready_path),
            "; --timeout-start (TimeoutStartSec) gives more time"));
  }
}

void Narrator::Denied() {
  if (std::exchange(told_denied_, true)) return;
  Complain(
      Level::kError,
      "no permission to signal the job: it runs as another user and foster "
      "lacks CAP_KILL");
}

void Narrator::Leaked(const Explanation& left, int count) {
  std::vector<Peer> named;
  for (const Finding& finding : left.findings) {
    const Process& process = finding.process;
    if (!process.IsZombie()) named.push_back({process.pid, process.comm});
  }
  Complain(Level::kWarning,
           absl::StrCat("the command ended and leaked ",
                        named.empty() ? "processes that only /proc could name"
                                      : ProcessLabels(named),
                        "; stopping ", count == 1 ? "it" : "them",
                        " (--linger, LingerSec, gives more time)"));
  // The log needs only the names; a report has room for the causes.
  if (!left.AllCauses().List().empty()) complaints_ += ExplanationText(left);
}

void Narrator::Slow(const Explanation& left, absl::Duration spent,
                    absl::Duration to_kill) {
  Stuck(Level::kWarning,
        absl::StrCat("still stopping after ", RoughTimeSpan(spent), "; ",
                     to_kill == absl::InfiniteDuration()
                         ? "no KILL is set"
                         : "KILL comes in " + RoughTimeSpan(to_kill)),
        left);
}

void Narrator::Killed(const Explanation& left, absl::Duration spent) {
  Stuck(Level::kError,
        absl::StrCat("sent KILL after ", RoughTimeSpan(spent), "; ",
                     MoreTime(spec_.settings), " gives more time"),
        left);
}

void Narrator::GaveUp(const Explanation& left) {
  Stuck(Level::kError,
        absl::StrCat("KILL has not ended it in ", FormatTimeSpan(kKillPatience),
                     "; leaving it behind"),
        left);
}

void Narrator::DroppedOutput(size_t bytes) {
  Complain(
      Level::kWarning,
      absl::StrCat("dropped ", bytes,
                   " bytes of terminal output that its reader did not take"));
}

void Narrator::Emit(std::string line, Priority priority) {
  sink_({.head = {.kind = Report::Kind::kEvent, .priority = priority},
         .json = std::move(line)});
}

void Narrator::Stuck(Level level, absl::string_view headline,
                     const Explanation& left) {
  const std::string text = absl::StrCat(headline, "\n", ExplanationText(left));
  if (level == Level::kError) {
    Complain(level, text);
  } else {
    Log(level, LogPrefix(spec_.settings), text);
  }
  if (!spec_.wants_events) return;
  Emit(NewJobEvent("stuck", spec_.settings.name, spec_.id)
           .Raw("processes", ProcessesJson(left, kMostListedProcesses))
           .Line(),
       Priority::kNormal);
}

}  // namespace foster
