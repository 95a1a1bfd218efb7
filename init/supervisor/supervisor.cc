#include "init/supervisor/supervisor.h"

#include <unistd.h>

#include <csignal>

#include "absl/algorithm/container.h"
#include "config/text/status.h"
#include "config/values/time_span.h"
#include "reaper/keeper/signal_sorter.h"
#include "reaper/output/event.h"
#include "reaper/output/log.h"

namespace foster {

Supervisor::Supervisor(Plan& plan, Jobs& jobs, EventLog& events,
                       TerminationLog& termination_log)
    : plan_(plan),
      jobs_(jobs),
      events_(events),
      termination_log_(termination_log),
      schedule_(plan, jobs.table()),
      verdict_(plan.init),
      restart_timer_([this] { StartDue(); }) {
  jobs_.AddObserver(
      [this](const Job& job, const Report& report) { OnReport(job, report); });
}

absl::Status Supervisor::Reserve() {
  RETURN_IF_ERROR(schedule_.Reserve());
  for (const JobSettings& job : plan_.left_out)
    LogText(Level::kVerbose, DescribeLeftOut(job));
  if (!plan_.init.pause) main_id_ = plan_.jobs.back().id;
  return absl::OkStatus();
}

void Supervisor::OnSignal(int signal, pid_t sender) {
  if (!copies_.IsSecondCopy(SignalCopies::kDirect, signal, sender, Now()))
    RouteSignal(signal, sender == kOutsideSender);
}

void Supervisor::RequestStop() {
  if (!stopping_) BeginStop(SIGTERM, 0);
}

absl::StatusOr<Job*> Supervisor::RequestRestart(const Job& named) {
  ASSIGN_OR_RETURN(Job* const job, schedule_.AskRestart(named, Now()));
  if (job->asked_to_restart) {
    jobs_.Stop(*job, {});
  } else {
    Log(Level::kWarning, "job ", job->name, " is to start, as requested");
  }
  restart_timer_.Set(schedule_.NextRestart());
  return job;
}

void Supervisor::AfterOneshots(Callback callback) {
  after_oneshots_ = std::move(callback);
  if (OneshotsAreDone()) after_oneshots_();
}

// While no oneshot is running.
bool Supervisor::OneshotsAreDone() const {
  return absl::c_none_of(
      absl::MakeSpan(plan_.jobs).subspan(schedule_.first_runs()),
      [](const JobSpec& spec) {
        return spec.settings.role == JobRole::kFile &&
               spec.settings.type == JobType::kOneshot;
      });
}

void Supervisor::OnReport(const Job& job, const Report& report) {
  if (std::holds_alternative<report::Ready>(report)) OnReady(job);
  if (std::holds_alternative<report::Ended>(report)) OnEnded(job);
  if (std::holds_alternative<report::Started>(report) && job.id == main_id_)
    terminal_.OnJobStarted(job.pid);
  if (std::holds_alternative<report::LeaderEnded>(report) && job.id == main_id_)
    terminal_.OnLeaderEnded();
  if (const auto* ending = std::get_if<report::Ending>(&report))
    OnEnding(job, *ending);
  // During a stop, foster must not be suspended through its deadlines.
  if (const auto* suspended = std::get_if<report::Suspended>(&report);
      suspended && job.state != JobState::kStopping &&
      terminal_.OnJobSuspended(suspended->signal))
    jobs_.Send(job, command::Resume{});
  if (const auto* sent = std::get_if<report::ParentSignalled>(&report);
      sent && !copies_.IsSecondCopy(SignalCopies::kRelayed, sent->signal,
                                    sent->sender, Now()))
    RouteSignal(sent->signal, false);
  if (const auto* slow = std::get_if<report::Slow>(&report);
      slow && winding_down())
    termination_log_.Write(slow->text);
}

void Supervisor::OnReady(const Job& job) {
  schedule_.OnReady(job);
  if (job.oneshot && job.role == JobRole::kFile) {
    RenewUsers(plan_, schedule_.first_runs());
    if (after_oneshots_ && OneshotsAreDone()) after_oneshots_();
  }
  StartDue();
}

void Supervisor::OnEnding(const Job& job, const report::Ending& ending) {
  if (!job.essential || job.id == schedule_.awaited() ||
      schedule_.MayRestart(job))
    return;
  // Its leftovers may take a while, but it is the first cause from now.
  verdict_.BlameJob(job.id);
  schedule_.WindDown();
  if (ending.on_ladder) BeginBudget();
}

void Supervisor::OnEnded(const Job& job) {
  if (job.id == main_id_) terminal_.Reclaim();
  if (Restart(job)) return verdict_.OnJobEnded(job);
  const bool ends_start = job.role == JobRole::kFile && !job.was_ready;
  if (ends_start && !winding_down()) {
    LogText(Level::kError, verdict_.BlameFailedStart(job));
  } else if (job.id != main_id_ && !job.asked_to_stop) {
    LogEnd(job);
  }
  if (job.essential) verdict_.BlameJob(job.id);
  verdict_.OnJobEnded(job);
  stopping_ |= ends_start || job.essential;
  if (stopping_) StopDue();
}

void Supervisor::RouteSignal(int signal, bool from_outside) {
  const int rewritten = plan_.init.AfterRewrite(signal);
  const bool before_main = main_id_ != 0 && !started_up_;
  // With no main job yet, a signal that would have ended it ends the start.
  const bool stops = rewritten != 0 && !stopping_ &&
                     (plan_.init.stop_on.Has(signal) ||
                      (before_main && EndsByDefault(rewritten)));
  const bool drops = rewritten == 0 || (before_main && !stops && !stopping_);
  if (stops) {
    timed_outside_ = from_outside && getpid() == 1 &&
                     plan_.init.stop_within == absl::InfiniteDuration();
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
  if (const Job* const main = jobs_.table().FindLive(main_id_))
    return jobs_.Send(*main, forward);
  for (const auto& [id, job] : jobs_.table().jobs()) {
    // A sidecar must outlive those that are stopped before it.
    if (main_id_ == 0 || job.state == JobState::kStopping)
      jobs_.Send(job, forward);
  }
}

// Returns whether a restart follows the end of `job`.
bool Supervisor::Restart(const Job& job) {
  const auto pause = schedule_.PlanRestart(job.id, Now());
  if (!pause) return false;
  Log(Level::kWarning, DescribeEnd(job), "; restart ", job.restarts + 1,
      job.asked_to_restart ? ", as requested"
                           : " in " + FormatTimeSpan(*pause));
  restart_timer_.Set(schedule_.NextRestart());
  return true;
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

void Supervisor::StartDue() {
  // One at a time, so that no signal waits for a batch of forks.
  if (JobSpec* const spec = schedule_.TakeDueStart(Now())) {
    if (spec->id == main_id_ && !spec->settings.pty)
      spec->foreground_terminal = terminal_.OfferAtStart();
    jobs_.Launch(*spec);
  }
  restart_timer_.Set(schedule_.NextRestart());
  if (schedule_.started_up() && !started_up_ && !winding_down())
    FinishStartUp();
}

void Supervisor::FinishStartUp() {
  started_up_ = true;
  // A main job that lacks its user has said so itself.
  if (main_id_ == 0 && plan_.main.identity.pending)
    LogText(Level::kError, WhyUserIsMissing(plan_.main.settings).message());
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
  StopDue();
}

// Each job learns its deadlines now, so it keeps them whatever foster is doing.
void Supervisor::BeginBudget() {
  const auto deadlines = schedule_.BeginBudget(Now());
  if (!deadlines) return;
  for (const auto& [id, job] : jobs_.table().jobs())
    jobs_.Send(job, *deadlines);
}

void Supervisor::StopDue() {
  schedule_.WindDown();
  BeginBudget();
  for (Job* const job : schedule_.TakeDueStops()) {
    StopOrder order =
        OrderInTurn(plan_, job->stop_turn, job->has_timeout_stop,
                    {.by_signal = stop_signal_ != 0,
                     .signal = job->id == main_id_ ? stop_signal_ : 0,
                     .timed_outside = timed_outside_});
    // Before the main job has begun, there is no delay to share.
    if (!started_up_) order.delay = absl::ZeroDuration();
    jobs_.Stop(*job, order);
  }
}

}  // namespace foster
