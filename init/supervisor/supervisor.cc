#include "init/supervisor/supervisor.h"

#include <unistd.h>

#include <csignal>

#include "config/exit_codes.h"
#include "config/text/status.h"
#include "reaper/output/event.h"
#include "reaper/output/log.h"

namespace foster {

Supervisor::Supervisor(Plan& plan, Jobs& jobs, EventLog& events,
                       TerminationLog& termination_log)
    : plan_(plan),
      jobs_(jobs),
      events_(events),
      termination_log_(termination_log),
      verdict_(plan.init) {
  jobs_.AddObserver(*this);
}

absl::Status Supervisor::Reserve() {
  for (JobSpec& spec : plan_.jobs) {
    ASSIGN_OR_RETURN(spec.id, jobs_.table().Reserve(spec.settings));
    not_yet_stopped_.push_back(spec.id);
  }
  if (!plan_.init.pause) main_id_ = plan_.jobs.back().id;
  return absl::OkStatus();
}

// A twin of `other` cancels it. Any other copy is noted in `own`.
bool Supervisor::IsSecondCopy(const SignalCopy& copy, SignalCopy& own,
                              SignalCopy& other) {
  if (copy.signal == other.signal && copy.sender == other.sender &&
      copy.when - other.when < absl::Seconds(1)) {
    other = {};
    return true;
  }
  own = copy;
  return false;
}

void Supervisor::OnSignal(int signal, pid_t sender) {
  if (!IsSecondCopy({signal, sender, Now()}, direct_, relayed_))
    TakeSignal(signal);
}

void Supervisor::OnParentSignalled(const report::ParentSignalled& sent) {
  if (!IsSecondCopy({sent.signal, sent.sender, Now()}, relayed_, direct_))
    TakeSignal(sent.signal);
}

void Supervisor::RequestStop() {
  if (!stopping_) BeginStop(SIGTERM, 0);
}

void Supervisor::OnStarted(const Job& job) {
  if (job.id == main_id_) terminal_.OnJobStarted(job.pid);
}

void Supervisor::OnReady(const Job& job) {
  if (job.id != awaited_) return;
  awaited_ = 0;
  if (!winding_down()) StartNext();
}

void Supervisor::OnLeaderEnded(const Job& job) {
  if (job.id == main_id_) terminal_.OnLeaderEnded();
}

void Supervisor::OnEnding(const Job& job, const report::Ending& ending) {
  if (!job.essential || job.id == awaited_) return;
  // Its leftovers may take a while, but it is the first cause from now.
  verdict_.BlameJob(job.id);
  if (ending.on_ladder) BeginBudget();
}

void Supervisor::OnSuspended(const Job& job, int signal) {
  // During a stop, foster must not be suspended through its deadlines.
  if (job.state != JobState::kStopping && terminal_.OnJobSuspended(signal)) {
    jobs_.Send(job, command::Resume{});
  }
}

void Supervisor::OnSlow(const report::Slow& slow) {
  if (winding_down()) termination_log_.Write(slow.text);
}

void Supervisor::OnEnded(const Job& job) {
  if (job.id == main_id_) terminal_.Reclaim();
  being_stopped_.erase(job.id);
  const bool ends_start = job.role == JobRole::kFile && !job.was_ready;
  if (ends_start && !winding_down()) {
    LogText(Level::kError, verdict_.BlameFailedStart(job));
  } else if (job.id != main_id_ && !job.asked_to_stop) {
    LogEnd(job);
  }
  if (job.essential) verdict_.BlameJob(job.id);
  verdict_.OnJobEnded(job);
  stopping_ |= ends_start || job.essential;
  if (stopping_) StopNext();
}

void Supervisor::TakeSignal(int signal) {
  const int rewritten = plan_.init.AfterRewrite(signal);
  const bool before_main = main_id_ != 0 && !started_up_;
  // With no main job yet, a signal that would have ended it ends the start.
  const bool stops = rewritten != 0 && !stopping_ &&
                     (plan_.init.stop_on.Has(signal) ||
                      (before_main && EndsByDefault(rewritten)));
  const bool drops = rewritten == 0 || (before_main && !stops && !stopping_);
  if (stops) {
    BeginStop(signal, rewritten);
  } else if (!drops) {
    Forward(rewritten);
  }
  const absl::string_view action = stops ? "stop" : drops ? "drop" : "forward";
  if (LogShows(Level::kVerbose)) {
    Log(Level::kVerbose, "got ", SignalName(signal), ": ", action);
  }
  if (!events_.enabled()) return;
  events_.Write(NewEvent("signal")
                    .String("signal", SignalName(signal))
                    .String("action", action)
                    .Line(),
                stops ? Priority::kNormal : Priority::kLow);
}

void Supervisor::Forward(int signal) {
  if (signal == SIGTSTP) terminal_.OnSuspendSignal();
  const command::Forward forward = {signal};
  if (const Job* main = LiveJob(main_id_)) return jobs_.Send(*main, forward);
  for (const auto& [id, job] : jobs_.table().jobs()) {
    // A sidecar must outlive those that are stopped before it.
    if (main_id_ == 0 || job.state == JobState::kStopping)
      jobs_.Send(job, forward);
  }
}

// For a job that has ended by itself. Whoever spawned one can ask how it went.
void Supervisor::LogEnd(const Job& job) const {
  const bool stops_the_rest = job.essential && !stopping_;
  if (!stops_the_rest && (job.role != JobRole::kFile || job.end.status == 0))
    return;
  Log(Level::kWarning, DescribeEnd(job),
      stops_the_rest ? "; it is essential (Essential=yes), so everything stops"
      : stopping_
          ? ""
          : "; the others go on without it, unless it has Essential=yes");
}

void Supervisor::StartNext() {
  if (launched_ < plan_.jobs.size()) {
    JobSpec& spec = plan_.jobs[launched_++];
    // One that was closed before its turn is about to be reported as ended.
    const bool closed = LiveJob(spec.id)->asked_to_stop;
    if (spec.id != main_id_ || closed) awaited_ = spec.id;
    if (spec.id == main_id_ && !spec.settings.pty) {
      spec.foreground_terminal = terminal_.OfferAtStart();
    }
    if (!closed) jobs_.Launch(std::move(spec));
  }
  if (awaited_ != 0) return;
  started_up_ = true;
  // Holding these would keep a pipe from its end and a volume from unmounting.
  CloseInheritedDescriptors();
  std::ignore = chdir("/");
}

void Supervisor::BeginStop(int signal, int rewritten) {
  stopping_ = true;
  stop_signal_ = rewritten;
  verdict_.NoteStopSignal(rewritten != 0 ? rewritten : signal);
  if (main_id_ == 0) {
    verdict_.BlameNobody();
  } else if (started_up_) {
    verdict_.BlameJob(main_id_);
  } else {
    verdict_.BlameEarlySignal(signal);
  }
  StopNext();
}

// Each job learns its deadlines now, so it keeps them whatever foster is doing.
void Supervisor::BeginBudget() {
  const absl::Duration budget = plan_.init.stop_within;
  if (budget == absl::InfiniteDuration() ||
      budget_end_ != absl::InfiniteFuture())
    return;
  budget_end_ = Now() + budget;
  for (const auto& [id, job] : jobs_.table().jobs()) {
    jobs_.Send(job, command::StopWithin{
                        .signal_by = budget_end_ - LastCallLead(budget),
                        .kill_by = budget_end_});
  }
}

void Supervisor::StopNext() {
  BeginBudget();
  if (!being_stopped_.empty()) return;
  const std::vector<int64_t> next = NextToStop();
  done_ = next.empty();
  being_stopped_.insert(next.begin(), next.end());
  for (const int64_t id : next) {
    jobs_.Stop(*LiveJob(id), {.by_signal = stop_signal_ != 0,
                              .signal = id == main_id_ ? stop_signal_ : 0});
  }
}

// The main job, then all spawned jobs at once, then the file's from the last.
std::vector<int64_t> Supervisor::NextToStop() {
  if (LiveJob(main_id_) != nullptr) return {main_id_};
  if (!std::exchange(spawned_jobs_stopped_, true)) {
    std::vector<int64_t> spawned;
    for (const auto& [id, job] : jobs_.table().jobs()) {
      if (job.live() && job.role == JobRole::kSpawned) spawned.push_back(id);
    }
    if (!spawned.empty()) return spawned;
  }
  for (; !not_yet_stopped_.empty(); not_yet_stopped_.pop_back()) {
    if (LiveJob(not_yet_stopped_.back()) != nullptr)
      return {not_yet_stopped_.back()};
  }
  return {};
}

Job* Supervisor::LiveJob(int64_t id) {
  Job* job = jobs_.table().FindById(id);
  return job != nullptr && job->live() ? job : nullptr;
}

}  // namespace foster
