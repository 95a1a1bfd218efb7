#include "reaper/report/reap_log.h"

#include "reaper/output/event.h"
#include "reaper/report/brief.h"

namespace foster {
namespace {

constexpr SignalSet kCrashes = SignalSet()
                                   .Add(SIGSEGV)
                                   .Add(SIGBUS)
                                   .Add(SIGILL)
                                   .Add(SIGFPE)
                                   .Add(SIGABRT)
                                   .Add(SIGTRAP)
                                   .Add(SIGSYS)
                                   .Add(SIGKILL);

}  // namespace

bool ReapLog::WantsDetails(ExitStatus status) const {
  // A shell passes on its child's KILL in this way, and MemoryRemark names it.
  return Logs(status) || status.code == ExitCodeForSignal(SIGKILL);
}

bool ReapLog::Logs(ExitStatus status) const {
  return log_all_ || LogShows(Level::kVerbose) || kCrashes.Has(status.signal);
}

void ReapLog::OnOrphan(absl::string_view prefix, const ChildEnd& child,
                       Killer killer) {
  if (!Logs(child.status)) return;
  const bool expected =
      child.status.signal == SIGKILL && killer == Killer::kFoster;
  const std::string line =
      absl::StrCat(prefix, "orphan ", NameAndPid(child.comm, child.pid), " ",
                   child.status.Describe(), MemoryRemark(child.status, killer));
  if (kCrashes.Has(child.status.signal) && !expected && !log_all_) {
    limited_.Warn(line);
  } else {
    LogText(log_all_ ? Level::kWarning : Level::kVerbose, line);
  }
}

absl::string_view ReapLog::MemoryRemark(ExitStatus status, Killer killer) {
  const bool likely = status.AsExitCode() == ExitCodeForSignal(SIGKILL) &&
                      killer == Killer::kOther && oom_.TakeKill();
  return likely ? ", likely an out-of-memory kill: the cgroup counted one" : "";
}

std::string ReapEvent(absl::string_view job, const ChildEnd& child,
                      Parentage parentage) {
  JsonObject event = NewEvent("reap");
  event.Raw("job", job.empty() ? "null" : JsonString(job))
      .Int("pid", child.pid)
      .String("comm", ShownName(child.comm))
      .Bool("orphan", parentage == Parentage::kOrphan);
  child.status.AddTo(event);
  return event.Raw("cpu_seconds", Decimal(absl::ToDoubleSeconds(child.cpu), 6))
      .Int("max_rss_kb", child.max_rss_kb)
      .Line();
}

}  // namespace foster
