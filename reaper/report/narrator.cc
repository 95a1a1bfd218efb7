#include "reaper/report/narrator.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "config/text/printable.h"
#include "config/values/time_span.h"
#include "reaper/os/children.h"
#include "reaper/output/event.h"
#include "reaper/report/brief.h"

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

Narrator::Narrator(const JobSpec& spec, const ReportSink& sink)
    : spec_(spec), sink_(sink), reaps_(spec.logged_reaps) {}

void Narrator::Complain(Level level, absl::string_view text) {
  const std::string line = absl::StrCat(spec_.traits.log_prefix, text,
                                        absl::EndsWith(text, "\n") ? "" : "\n");
  LogText(level, line);
  complaints_ += line;
}

void Narrator::Reaped(const ChildEnd& child, Parentage parentage,
                      Killer killer) {
  if (parentage == Parentage::kOrphan)
    reaps_.OnOrphan(spec_.traits.log_prefix, child, killer);
  if (spec_.wants_events) {
    sink_(report::Event{Priority::kLow,
                        ReapEvent(spec_.settings.name, child, parentage)});
  }
}

void Narrator::LeaderEnded(const ChildEnd& child, Killer killer) {
  const absl::string_view remark = reaps_.MemoryRemark(child.status, killer);
  if (remark.empty()) return;
  Complain(Level::kWarning, absl::StrCat(NameAndPid(child.comm, child.pid), " ",
                                         child.status.Describe(), remark));
}

void Narrator::StepTaken(const Step& step) {
  Log(Level::kVerbose, spec_.traits.log_prefix, "stop step ", StepName(step));
  if (!spec_.wants_events) return;
  sink_(report::Event{Priority::kNormal,
                      NewJobEvent("step", spec_.settings.name, spec_.id)
                          .String("step", StepName(step))
                          .Line()});
}

void Narrator::ExecStopFailed(const CommandLine& command,
                              absl::string_view cause) {
  if (command.may_fail) return;
  Complain(Level::kError, absl::StrCat("ExecStop: ", cause));
}

void Narrator::ExecStopEnded(const CommandLine& command, ExitStatus status) {
  if (status.code <= 0 || command.may_fail) return;
  Log(Level::kWarning, spec_.traits.log_prefix, "ExecStop ", status.Describe());
}

void Narrator::Overdue(Limit limit, absl::string_view awaited,
                       const Answer& left) {
  const JobSettings& job = spec_.settings;
  // With no process left, only its output can be holding the job back.
  const std::string why = job.pty && !HasChildren()
                              ? "The reader of its output has stalled.\n"
                              : left.text;
  if (limit == Limit::kRuntime) {
    Complain(
        Level::kWarning,
        absl::StrCat("still running after ", FormatTimeSpan(job.runtime_max),
                     ", the limit of --runtime-max (RuntimeMaxSec); stopping\n",
                     why));
  } else {
    Complain(
        Level::kError,
        absl::StrCat(
            "not ready after ",
            FormatTimeSpan(job.timeout_start.value_or(kDefaultTimeoutStart)),
            ": ", awaited.empty() ? "the oneshot job has not ended" : awaited,
            "; --timeout-start (TimeoutStartSec) gives more time\n", why));
  }
  last_gist_ = left.gist;
  EmitProcesses("overdue", left);
}

void Narrator::Dumping(const Answer& left) {
  if (IsNews(left)) Complain(Level::kWarning, left.text);
}

void Narrator::Stacks(absl::string_view text) {
  constexpr size_t kMostKept = 128 << 10;
  if (complaints_.size() < kMostKept) return Complain(Level::kWarning, text);
  LogText(Level::kWarning, text);
}

bool Narrator::IsNews(const Answer& left) {
  return std::exchange(last_gist_, left.gist) != left.gist ||
         left.gist.holder == 0;
}

void Narrator::Denied() {
  if (std::exchange(told_denied_, true)) return;
  Complain(
      Level::kError,
      "no permission to signal the job: it runs as another user and foster "
      "lacks both CAP_KILL and CAP_SETUID");
}

void Narrator::Leaked(const std::vector<Process>& living, const Answer& left) {
  constexpr size_t kMostNamed = 4;
  std::string names;
  for (const Process& process : absl::MakeSpan(living).subspan(0, kMostNamed))
    absl::StrAppend(&names, names.empty() ? "" : ", ",
                    NameAndPid(process.comm, process.pid));
  if (living.size() > kMostNamed)
    absl::StrAppend(&names, " and ", living.size() - kMostNamed, " more");
  Complain(Level::kWarning,
           absl::StrCat(
               "the command ended and leaked ",
               living.empty() ? "processes that /proc does not show" : names,
               "; stopping ", living.size() == 1 ? "it" : "them",
               " (--linger, LingerSec, gives more time)"));
  // The log needs only the names; a report has room for the causes.
  if (!left.causes.empty()) complaints_ += left.text;
}

void Narrator::Slow(const Answer& left, absl::Duration spent,
                    absl::Duration to_kill) {
  const std::string text = absl::StrCat(
      spec_.traits.log_prefix, "still stopping after ", RoughTimeSpan(spent),
      "; ",
      to_kill == absl::InfiniteDuration()
          ? "no KILL is set"
          : "KILL comes in " + RoughTimeSpan(to_kill),
      ", but the container runtime may kill first; keep --stop-within "
      "(StopWithinSec) below its limit\n");
  LogText(Level::kWarning, IsNews(left) ? text + left.text : text);
  sink_(report::Slow{complaints_ + text + left.text});
  EmitProcesses("stuck", left);
}

void Narrator::Killed(const Answer& left, absl::Duration spent,
                      bool for_stop_within) {
  const bool is_news = IsNews(left);
  Complain(Level::kError,
           absl::StrCat("sent KILL after ", RoughTimeSpan(spent), "; ",
                        for_stop_within ? "--stop-within (StopWithinSec)"
                                        : MoreTime(spec_.settings),
                        " gives more time\n", is_news ? left.text : ""));
  // The report of the end does not hold what was said of a slow stop.
  if (!is_news) complaints_ += left.text;
  EmitProcesses("stuck", left);
}

void Narrator::GaveUp(const Answer& left, absl::Duration spent) {
  Complain(Level::kError,
           absl::StrCat("KILL has not ended it in ", FormatTimeSpan(spent),
                        "; leaving it behind\n", left.text));
  EmitProcesses("stuck", left);
}

void Narrator::DroppedOutput(size_t bytes) {
  Complain(Level::kWarning,
           absl::StrCat("dropped ", bytes,
                        " bytes of output that its reader did not take"));
}

void Narrator::EmitProcesses(absl::string_view event, const Answer& left) {
  if (!spec_.wants_events) return;
  sink_(report::Event{Priority::kNormal,
                      NewJobEvent(event, spec_.settings.name, spec_.id)
                          .Raw("processes", left.processes_json)
                          .Line()});
}

}  // namespace foster
