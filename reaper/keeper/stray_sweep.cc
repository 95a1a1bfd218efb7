#include "reaper/keeper/stray_sweep.h"

#include "absl/algorithm/container.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

std::string LossMessage(const JobTrace& job) {
  return absl::StrCat("job ", job.name,
                      ": its keeper was killed; stopping what it held\n");
}

}  // namespace

StraySweep::StraySweep(std::function<bool(pid_t)> has_owner)
    : has_owner_(std::move(has_owner)) {}

void StraySweep::Add(JobTrace job) {
  LogText(Level::kError, LossMessage(job));
  const absl::Time kill_time = job.kill_time;
  job.sink({.head = {.kind = Report::Kind::kEnding}});
  lost_.push_back(std::move(job));
  if (lost_.size() == 1) {
    const JobTrace& first = lost_[0];
    JobSpec spec = {.id = first.id, .wants_events = first.wants_events};
    spec.settings.name = first.name;
    spec.settings.role = first.role;
    spec.settings.timeout_stop = first.timeout_stop;
    engine_.emplace(
        std::move(spec), [this](const Report& report) { OnReport(report); },
        [this] { return ListStrays(); });
  }
  engine_->StopStrays(kill_time);
}

void StraySweep::Send(int64_t id, const Command& command) {
  if (absl::c_any_of(lost_,
                     [id](const JobTrace& job) { return job.id == id; })) {
    engine_->Handle(command);
  }
}

void StraySweep::OnChildEnded(const ChildEnd& child) {
  for (JobTrace& job : lost_) {
    if (job.leader != child.pid) continue;
    job.leader = 0;
    job.leader_status = child.status;
  }
  engine_->OnChildEnded(child);
}

void StraySweep::OnDrained() { engine_->OnDrained(!ListStrays().empty()); }

std::vector<pid_t> StraySweep::ListStrays() {
  std::vector<pid_t> children = children_.ListOrProbe();
  std::erase_if(children, [this](pid_t pid) {
    if (has_owner_(pid)) return true;
    // What is older than the jobs cannot descend from them.
    const std::optional<Process> process = ReadProcess(pid);
    return process && absl::c_all_of(lost_, [&process](const JobTrace& job) {
             return process->start_ticks < job.start_ticks;
           });
  });
  return children;
}

void StraySweep::OnReport(const Report& report) {
  if (report.head.kind == Report::Kind::kEvent) return lost_[0].sink(report);
  if (report.head.kind == Report::Kind::kExplained) {
    for (const JobTrace& job : lost_) job.sink(report);
  }
  if (report.head.kind != Report::Kind::kEnded) return;
  for (const JobTrace& job : std::exchange(lost_, {})) {
    Report ended = report;
    JobEnd& end = ended.head.end;
    end.outcome = Outcome::kLost;
    end.leader = job.leader_status;
    end.status = kExitFosterError;
    end.empty = end.empty && ProcIsOurs();
    ended.text = LossMessage(job) + report.text;
    job.sink(ended);
  }
}

}  // namespace foster
