#include "init/supervisor/supervisor.h"

#include <unistd.h>

#include <tuple>

#include "config/exit_codes.h"
#include "config/text/status.h"
#include "reaper/output/event.h"
#include "reaper/output/log.h"

namespace foster {

Supervisor::Supervisor(Plan& plan, Jobs& jobs, EventLog& events)
    : plan_(plan), jobs_(jobs), events_(events), verdict_(plan.init.strict) {
  jobs_.AddListener(
      [this](const Job& job, const Report& report) { OnReport(job, report); });
}

absl::Status Supervisor::Reserve() {
  for (JobSpec& spec : plan_.jobs) {
    RETURN_IF_ERROR(Store(jobs_.table().Reserve(spec.settings), spec.id));
    if (spec.is_main()) main_id_ = spec.id;
  }
  return absl::OkStatus();
}

bool Supervisor::Advance() {
  while (!started_up_ && awaited_ == 0 && !winding_down()) StartNext();
  return stopping_ && StopNext();
}

void Supervisor::OnSignal(int signal) {
  const int rewritten = plan_.init.AfterRewrite(signal);
  const bool before_main = main_id_ != 0 && !started_up_;
  // Before the main job, a signal does to the start what it would do to it.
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

void Supervisor::RequestStop() {
  if (!stopping_) BeginStop(SIGTERM, 0);
}

void Supervisor::OnReport(const Job& job, const Report& report) {
  const Report::Kind kind = report.head.kind;
  if (job.id == main_id_) OnMainReport(job, report);
  if (kind == Report::Kind::kReady && job.id == awaited_) awaited_ = 0;
  // Its leftovers may take a while, but it is the first cause from now.
  if (kind == Report::Kind::kEnding && job.essential && job.id != awaited_) {
    verdict_.BlameJob(job.id);
  }
  if (kind == Report::Kind::kEnded) OnEnded(job);
}

void Supervisor::OnMainReport(const Job& job, const Report& report) {
  const Report::Kind kind = report.head.kind;
  if (kind == Report::Kind::kStarted) terminal_.OnJobStarted(job.pid);
  if (kind == Report::Kind::kLeaderEnded) terminal_.OnLeaderEnded();
  if (kind == Report::Kind::kEnded) terminal_.Reclaim();
  // foster must not sleep through its deadlines.
  if (kind == Report::Kind::kSuspended && job.state != JobState::kStopping &&
      terminal_.OnJobSuspended(static_cast<int>(report.head.number))) {
    jobs_.Send(job, {.kind = Command::Kind::kResume});
  }
}

void Supervisor::OnEnded(const Job& job) {
  being_stopped_.erase(job.id);
  const bool ends_start = job.role == JobRole::kFile && !job.was_ready;
  if (ends_start && !winding_down()) {
    const std::string reason =
        absl::StrCat("job ", job.name, " ended with status ", job.end.status,
                     " before it was ready; nothing more is started\n");
    LogText(Level::kError, reason);
    verdict_.Fix(job.end.status != 0 ? job.end.status : kExitFosterError,
                 reason + job.trouble);
  }
  if (job.essential) verdict_.BlameJob(job.id);
  verdict_.OnJobEnded(job);
  stopping_ |= ends_start || job.essential;
}

void Supervisor::StartNext() {
  if (launched_ < plan_.jobs.size()) {
    JobSpec& spec = plan_.jobs[launched_++];
    if (!spec.is_main()) awaited_ = spec.id;
    if (spec.is_main() && !spec.settings.pty) {
      spec.foreground_terminal = terminal_.OfferAtStart();
    }
    jobs_.Launch(std::move(spec));
  }
  if (launched_ < plan_.jobs.size() || awaited_ != 0) return;
  started_up_ = true;
  // Holding these would keep a pipe from its end and a volume from unmounting.
  CloseInheritedDescriptors();
  std::ignore = chdir("/");
}

bool Supervisor::StopNext() {
  while (being_stopped_.empty()) {
    const std::vector<int64_t> next = NextToStop();
    if (next.empty()) return true;
    being_stopped_.insert(next.begin(), next.end());
    for (const int64_t id : next) {
      jobs_.Stop(*jobs_.table().FindById(id),
                 {.by_signal = stop_signal_ != 0,
                  .signal = id == main_id_ ? stop_signal_ : 0});
    }
  }
  return false;
}

std::vector<int64_t> Supervisor::NextToStop() {
  if (MainJob() != nullptr) return {main_id_};
  std::vector<int64_t> spawned;
  std::vector<int64_t> last_of_file;
  for (const auto& [id, job] : jobs_.table().jobs()) {
    if (!job.live()) continue;
    if (job.role == JobRole::kSpawned) {
      spawned.push_back(id);
    } else {
      last_of_file = {id};
    }
  }
  return spawned.empty() ? last_of_file : spawned;
}

void Supervisor::BeginStop(int signal, int rewritten) {
  stopping_ = true;
  stop_signal_ = rewritten;
  verdict_.NoteStopSignal(rewritten != 0 ? rewritten : signal);
  if (main_id_ == 0) {
    verdict_.Fix(0, "");
  } else if (started_up_) {
    verdict_.BlameJob(main_id_);
  } else {
    verdict_.Fix(ExitCodeForSignal(signal),
                 "stopped before the main job began\n");
  }
}

void Supervisor::Forward(int signal) {
  // A stop that began in this same turn of the loop comes first.
  if (stopping_) StopNext();
  if (signal == SIGTSTP) terminal_.OnSuspendSignal();
  const Command command = {.kind = Command::Kind::kForward, .signal = signal};
  if (const Job* main = MainJob()) return jobs_.Send(*main, command);
  for (const auto& [id, job] : jobs_.table().jobs()) {
    // A sidecar must outlive those that are stopped before it.
    if (main_id_ == 0 || job.state == JobState::kStopping)
      jobs_.Send(job, command);
  }
}

Job* Supervisor::MainJob() {
  Job* main = jobs_.table().FindById(main_id_);
  return main != nullptr && main->live() ? main : nullptr;
}

}  // namespace foster
