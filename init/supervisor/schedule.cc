#include "init/supervisor/schedule.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "config/stop_plan.h"
#include "config/text/status.h"

namespace foster {
namespace {

// A failure after a run this long is a new trouble, so the pause starts afresh.
constexpr absl::Duration kSteadyRun = absl::Seconds(10);
constexpr absl::Duration kShortestGrownPause = absl::Milliseconds(100);
constexpr absl::Duration kLongestGrownPause = absl::Seconds(30);

// `job` must be a run of one of `file_jobs`.
auto& EntryOf(auto& file_jobs, const Job& job) {
  return *absl::c_find_if(file_jobs, [&job](const auto& entry) {
    return entry.spec->settings.name == job.name;
  });
}

absl::Status CheckRestartable(const Job& job) {
  const absl::string_view problem =
      job.role == JobRole::kMain ? " cannot be restarted; restart the container"
      : job.role == JobRole::kSpawned
          ? " is not from the config file; close it, and spawn it again"
      : job.oneshot ? " is a oneshot, which runs once; to repeat its work, use "
                      "foster ctl run"
                    : "";
  if (problem.empty()) return absl::OkStatus();
  return absl::PermissionDeniedError(
      absl::StrCat("the job ", job.name, problem));
}

}  // namespace

absl::Status Schedule::Reserve() {
  for (const JobSettings& job : plan_.left_out) table_.AddSwitchedOff(job);
  for (JobSpec& spec : plan_.jobs) {
    ASSIGN_OR_RETURN(spec.id, table_.Reserve(spec.settings));
    if (spec.settings.role == JobRole::kFile)
      file_jobs_.push_back({&spec, spec.settings.timeout_start});
  }
  return absl::OkStatus();
}

JobSpec* Schedule::TakeDueStart(absl::Time now) {
  if (winding_down_) return nullptr;
  if (JobSpec* const first = TakeFirstRun(now)) return first;
  const absl::Time due = NextRestart();
  if (due > now) return nullptr;
  FileJob& job = *absl::c_find_if(
      file_jobs_, [due](const FileJob& one) { return one.due == due; });
  job.due = absl::InfiniteFuture();
  job.began = now;
  if (!IsWanted(*job.spec)) return nullptr;
  // All tries of the first start share one TimeoutStartSec.
  job.spec->settings.timeout_start =
      job.spec->id == awaited_
          ? absl::Ceil(job.ready_by - now, absl::Milliseconds(1))
          : job.timeout_start;
  return job.spec;
}

JobSpec* Schedule::TakeFirstRun(absl::Time now) {
  if (awaited_ != 0 || first_runs_ == plan_.jobs.size()) return nullptr;
  if (first_runs_ < file_jobs_.size()) RenewTries(file_jobs_[first_runs_], now);
  JobSpec& spec = plan_.jobs[first_runs_++];
  // One that was closed before its turn is about to be reported as ended.
  const bool wanted = IsWanted(spec);
  if (spec.settings.role != JobRole::kMain || !wanted) awaited_ = spec.id;
  return wanted ? &spec : nullptr;
}

void Schedule::RenewTries(FileJob& job, absl::Time now) {
  job.began = now;
  job.ready_by = now + job.timeout_start.value_or(kDefaultTimeoutStart);
  job.failure_pause = absl::ZeroDuration();
}

absl::Time Schedule::NextRestart() const {
  absl::Time next = absl::InfiniteFuture();
  if (winding_down_) return next;
  for (const FileJob& job : file_jobs_) next = std::min(next, job.due);
  return next;
}

void Schedule::OnReady(const Job& job) {
  // A run that is being stopped for a restart serves nobody who comes after it.
  if (job.id == awaited_ && !job.asked_to_restart) awaited_ = 0;
}

absl::StatusOr<Job*> Schedule::AskRestart(const Job& named, absl::Time now) {
  const auto found = absl::c_find_if(file_jobs_, [&named](const FileJob& one) {
    return one.spec->settings.name == named.name;
  });
  // A spawned job may have taken the name of one that was closed.
  Job* const job =
      table_.FindById(found == file_jobs_.end() ? named.id : found->spec->id);
  RETURN_IF_ERROR(CheckRestartable(*job));
  // To close a job that has never been ready ends the start.
  if (winding_down_ || (job->closed && !job->was_ready))
    return absl::UnavailableError(
        "foster is stopping, and starts no more jobs");
  if (const Job& holder = **table_.Find(job->name);
      &holder != job && holder.live()) {
    return absl::AlreadyExistsError(
        absl::StrCat("a spawned job has the name ", job->name,
                     "; close it with --wait first"));
  }
  if (!job->live() && !job->end.empty) {
    return absl::AbortedError(
        absl::StrCat("the last run of the job ", job->name,
                     " may have left processes that foster cannot kill"));
  }
  job->closed = false;
  if (job->live() && !job->launched && !job->asked_to_stop) {
    if (job->in_pause()) RenewTries(*found, found->due = now);
    return job;
  }
  job->asked_to_restart = true;
  if (!job->live()) PlanRestart(job->id, now);
  return table_.FindById(found->spec->id);
}

bool Schedule::MayRestart(const Job& job) const {
  if (winding_down_ || job.role != JobRole::kFile || job.closed) return false;
  return job.asked_to_restart ||
         (!job.asked_to_stop &&
          EntryOf(file_jobs_, job).spec->settings.restart != Restart::kNo);
}

std::optional<absl::Duration> Schedule::PlanRestart(int64_t id,
                                                    absl::Time now) {
  Job& ended = *table_.FindById(id);
  // What is left of a job may hold its port, or be at the same work.
  if (!MayRestart(ended) || !ended.end.empty) return std::nullopt;
  FileJob& job = EntryOf(file_jobs_, ended);
  std::optional<absl::Duration> pause = absl::ZeroDuration();
  if (ended.asked_to_restart) {
    RenewTries(job, now);
  } else {
    pause = PauseAfter(ended, job, now);
  }
  if (!pause) return std::nullopt;
  job.due = now + *pause;
  job.spec->id = table_.AddNextRun(ended, job.spec->settings).id;
  if (awaited_ == id) awaited_ = job.spec->id;
  return pause;
}

// Nothing if the job's Restart calls for no further run.
std::optional<absl::Duration> Schedule::PauseAfter(const Job& ended,
                                                   FileJob& job,
                                                   absl::Time now) {
  const JobSettings& settings = job.spec->settings;
  if (settings.restart == Restart::kOnFailure && ended.end.status == 0)
    return std::nullopt;
  const absl::Duration ran = now - job.began;
  const absl::Duration least =
      std::max(settings.restart_pause, kShortestGrownPause);
  const absl::Duration grown =
      ran < kSteadyRun ? std::min(2 * job.failure_pause, kLongestGrownPause)
                       : absl::ZeroDuration();
  const bool failed = ended.end.status != 0 && ran < settings.runtime_max;
  job.failure_pause = failed ? std::max(least, grown) : absl::ZeroDuration();
  if (ended.was_ready)
    return failed ? job.failure_pause : settings.restart_pause;
  // Waiting would only hide a command that cannot be run at all.
  const absl::Duration left = job.ready_by - now;
  if (ended.end.outcome == Outcome::kFailed || least >= left)
    return std::nullopt;
  // The pause leaves the next try some time to get ready.
  return std::max(least, std::min(job.failure_pause,
                                  absl::Floor(left / 2, kShortestGrownPause)));
}

std::optional<command::StopWithin> Schedule::BeginBudget(absl::Time now) {
  const absl::Duration budget = plan_.init.stop_within;
  if (budget == absl::InfiniteDuration() ||
      budget_end_ != absl::InfiniteFuture()) {
    return std::nullopt;
  }
  budget_end_ = now + budget;
  return command::StopWithin{.signal_by = budget_end_ - LastCallLead(budget),
                             .kill_by = budget_end_};
}

std::vector<Job*> Schedule::TakeDueStops() {
  // No job is added during a stop, so the order is made once.
  const bool begins = stop_turn_ == kBeforeAllTurns;
  if (begins) {
    for (const auto& [id, job] : table_.jobs())
      stop_order_.emplace(job.stop_turn, id);
  }
  while (!stop_order_.empty() && !table_.FindLive(stop_order_.begin()->second))
    stop_order_.erase(stop_order_.begin());
  const int turn =
      stop_order_.empty() ? kAfterAllTurns : stop_order_.begin()->first;
  std::vector<Job*> due;
  if (std::exchange(stop_turn_, turn) == turn) return due;
  for (const auto& [its_turn, id] : stop_order_) {
    if (its_turn != turn && !begins) break;
    Job* const job = table_.FindLive(id);
    if (job != nullptr && (its_turn == turn || job->in_pause()))
      due.push_back(job);
  }
  return due;
}

bool Schedule::IsWanted(const JobSpec& spec) {
  const Job* const job = table_.FindById(spec.id);
  return job != nullptr && !job->asked_to_stop;
}

}  // namespace foster
