#include "reaper/keeper/stray_sweep.h"

#include <csignal>

#include "absl/algorithm/container.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

std::string LossMessage(const JobTrace& job) {
  return absl::StrCat("job ", job.name,
                      ": its keeper was killed; stopping what it held\n");
}

}  // namespace

void JobTrace::Note(const Report& report) {
  if (const auto* started = std::get_if<report::Started>(&report)) {
    leader = started->leader;
  } else if (const auto* ended = std::get_if<report::LeaderEnded>(&report)) {
    leader = 0;
    leader_status = ended->status;
  } else if (const auto* ending = std::get_if<report::Ending>(&report)) {
    kill_time = std::min(kill_time, ending->kill_time);
  }
}

void JobTrace::Note(const Command& command) {
  if (const auto* budget = std::get_if<command::StopWithin>(&command))
    kill_time = std::min(kill_time, budget->kill_by);
}

StraySweep::StraySweep(ReportQueue& reports,
                       std::function<bool(pid_t)> has_owner)
    : reports_(reports), has_owner_(std::move(has_owner)) {}

void StraySweep::Add(JobTrace job) {
  LogText(Level::kError, LossMessage(job));
  const absl::Time kill_time = job.kill_time;
  reports_.Post(job.id, report::Ending{.on_ladder = true});
  // The kernel lists a dead keeper's children after those that foster had, and
  // the leader first among them.
  const std::vector<pid_t> children = children_.ListOrProbe();
  if (const auto leader = absl::c_find(children, job.leader);
      leader != children.end() && children_.listed_in_order()) {
    job.earlier.insert(children.begin(), leader);
  }
  lost_.push_back(std::move(job));
  if (lost_.size() == 1) {
    const JobTrace& first = lost_[0];
    engine_.emplace(
        JobSpec{.id = first.id,
                .settings = {.name = first.name,
                             .timeout_stop = first.timeout_stop},
                .traits = {.log_prefix = first.log_prefix},
                .origin = first.origin,
                .wants_events = first.wants_events},
        [this](Report report) { OnReport(std::move(report)); },
        [this] { return ListStrays(); });
  }
  engine_->StopStrays(kill_time);
}

void StraySweep::Send(int64_t id, const Command& command) {
  if (absl::c_any_of(lost_,
                     [id](const JobTrace& job) { return job.id == id; })) {
    engine_->Send(command);
  }
}

void StraySweep::OnChildEnded(const ChildEnd& child) {
  for (JobTrace& job : lost_) {
    job.earlier.erase(child.pid);
    if (job.leader == child.pid) job.Note(report::LeaderEnded{child.status});
  }
  engine_->OnChildEnded(child);
}

void StraySweep::OnDrained() {
  engine_->OnDrained(ListStrays().empty() ? Children::kNone : Children::kSome);
}

std::vector<pid_t> StraySweep::ListStrays() {
  std::vector<pid_t> children = children_.ListOrProbe();
  std::erase_if(children, [this](pid_t pid) {
    if (has_owner_(pid)) return true;
    const std::optional<Process> process = ReadProcess(pid);
    return absl::c_all_of(lost_, [&](const JobTrace& job) {
      // What is older than a job cannot descend from it.
      return job.earlier.contains(pid) ||
             (process && process->start_ticks < job.start_ticks);
    });
  });
  return children;
}

void StraySweep::OnReport(Report report) {
  if (auto* swept = std::get_if<report::Ended>(&report)) {
    swept->end.empty &= ProcIsOurs();
    for (const JobTrace& job : std::exchange(lost_, {})) {
      reports_.Post(
          job.id,
          report::Ended{.end = JobEnd::Lost(swept->end, job.leader_status),
                        .trouble = LossMessage(job) + swept->trouble});
    }
  } else if (std::holds_alternative<report::Explained>(report)) {
    for (const JobTrace& job : lost_) reports_.Post(job.id, report);
  } else if (std::holds_alternative<report::Event>(report) ||
             std::holds_alternative<report::Slow>(report)) {
    reports_.Post(lost_[0].id, std::move(report));
  }
}

}  // namespace foster
