#include "init/supervisor/schedule.h"

#include <algorithm>

#include "config/stop_plan.h"
#include "config/text/status.h"

namespace foster {
namespace {

// After a run shorter than the first, the pause doubles, up to the second.
constexpr absl::Duration kSteadyRun = absl::Seconds(10);
constexpr absl::Duration kLongestGrownPause = absl::Seconds(30);

bool IsInPause(const Job& job) { return job.restarts > 0 && !job.launched; }

}  // namespace

absl::Status Schedule::Reserve() {
  for (JobSpec& spec : plan_.jobs) {
    ASSIGN_OR_RETURN(spec.id, table_.Reserve(spec.settings));
    if (spec.settings.restart != Restart::kNo) restartable_.push_back({&spec});
  }
  return absl::OkStatus();
}

JobSpec* Schedule::TakeDueStart(absl::Time now) {
  if (winding_down_) return nullptr;
  for (Restartable& job : restartable_) {
    if (job.due > now) continue;
    job.due = absl::InfiniteFuture();
    job.began = now;
    if (IsWanted(*job.spec)) return job.spec;
  }
  return TakeFirstRun(now);
}

JobSpec* Schedule::TakeFirstRun(absl::Time now) {
  if (awaited_ != 0 || first_runs_ == plan_.jobs.size()) return nullptr;
  JobSpec& spec = plan_.jobs[first_runs_++];
  // One that was closed before its turn is about to be reported as ended.
  const bool wanted = IsWanted(spec);
  if (spec.settings.role != JobRole::kMain || !wanted) awaited_ = spec.id;
  if (const size_t at = FindRestartable(spec.id); at < restartable_.size())
    restartable_[at].began = now;
  return wanted ? &spec : nullptr;
}

absl::Time Schedule::NextRestart() const {
  absl::Time next = absl::InfiniteFuture();
  if (winding_down_) return next;
  for (const Restartable& job : restartable_) next = std::min(next, job.due);
  return next;
}

void Schedule::OnReady(const Job& job) {
  if (job.id == awaited_) awaited_ = 0;
}

bool Schedule::MayRestart(const Job& job) const {
  return !winding_down_ && !job.asked_to_stop && job.was_ready &&
         FindRestartable(job.id) < restartable_.size();
}

std::optional<absl::Duration> Schedule::PlanRestart(int64_t id,
                                                    absl::Time now) {
  Job& ended = *table_.FindById(id);
  // What is left of a job may hold its port, or be at the same work.
  if (!MayRestart(ended) || !ended.end.empty) return std::nullopt;
  Restartable& job = restartable_[FindRestartable(id)];
  const JobSettings& settings = job.spec->settings;
  if (settings.restart == Restart::kOnFailure && ended.end.status == 0)
    return std::nullopt;
  const absl::Duration grown = now - job.began < kSteadyRun
                                   ? std::min(2 * job.pause, kLongestGrownPause)
                                   : absl::ZeroDuration();
  job.pause = std::max(settings.restart_pause, grown);
  job.due = now + job.pause;
  job.spec->id = table_.AddNextRun(ended, settings).id;
  return job.pause;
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
    if (job != nullptr && (its_turn == turn || IsInPause(*job)))
      due.push_back(job);
  }
  return due;
}

// Returns the size of the list if `id` is not in it.
size_t Schedule::FindRestartable(int64_t id) const {
  size_t at = 0;
  while (at < restartable_.size() && restartable_[at].spec->id != id) ++at;
  return at;
}

bool Schedule::IsWanted(const JobSpec& spec) {
  const Job* const job = table_.FindById(spec.id);
  return job != nullptr && !job->asked_to_stop;
}

}  // namespace foster
