#include "init/supervisor/jobs.h"

#include "config/exit_codes.h"
#include "reaper/job/narrator.h"
#include "reaper/output/event.h"
#include "reaper/output/log.h"

namespace foster {

Jobs::Jobs(const InitSettings& settings, const Origin& origin,
           JobRunner& runner, EventLog& events)
    : settings_(settings),
      origin_(origin),
      runner_(runner),
      events_(events),
      table_(settings.max_jobs, !settings.control.empty()) {}

void Jobs::Launch(JobSpec spec) {
  Job& job = *table_.FindById(spec.id);
  job.launched = true;
  if (const absl::Status status = Start(spec); !status.ok()) {
    std::string trouble =
        absl::StrCat(LogPrefix(spec.settings), status.message(), "\n");
    LogText(Level::kError, trouble);
    EndUnstarted(job, kExitFosterError, std::move(trouble));
  }
}

absl::StatusOr<Job*> Jobs::Spawn(JobSpec spec) {
  absl::StatusOr<Job> job = table_.Admit(spec.settings);
  if (!job.ok()) return job.status();
  spec.id = job->id;
  // A keeper's first report comes through the loop, after the job is added.
  if (const absl::Status status = Start(spec); !status.ok()) {
    return absl::AbortedError(status.message());
  }
  job->launched = true;
  return &table_.Add(*std::move(job));
}

void Jobs::Stop(Job& job, const StopOrder& order) {
  if (!job.live()) return;
  if (!job.launched) {
    return EndUnstarted(
        job, kExitFosterError,
        absl::StrCat("job ", job.name, ": stopped before its start\n"));
  }
  job.state = JobState::kStopping;
  runner_.Send(job.id, {.kind = Command::Kind::kStop, .order = order});
}

void Jobs::Send(const Job& job, const Command& command) {
  if (job.launched && job.live()) runner_.Send(job.id, command);
}

absl::Status Jobs::Start(JobSpec& spec) {
  spec.origin = &origin_;
  spec.wants_events = events_.enabled();
  // Nothing starts after the main job.
  spec.wants_ready =
      !spec.is_main() || events_.enabled() || !settings_.control.empty();
  spec.log_reaps = settings_.log_reaps;
  return runner_.Start(spec, [this, id = spec.id](const Report& report) {
    if (Job* job = table_.FindById(id)) OnReport(*job, report);
  });
}

void Jobs::OnReport(Job& job, const Report& report) {
  switch (report.head.kind) {
    case Report::Kind::kEvent:
      return events_.Write(report.json, report.head.priority);
    case Report::Kind::kDropped:
      return events_.CountDropped(report.head.number);
    case Report::Kind::kStarted:
      job.pid = static_cast<pid_t>(report.head.number);
      Log(Level::kVerbose, "job ", job.name, ": started as pid ", job.pid);
      EmitWithCommand("start", job, Priority::kHigh);
      break;
    case Report::Kind::kReady:
      job.was_ready = true;
      if (job.state == JobState::kStarting) job.state = JobState::kRunning;
      EmitWithCommand("ready", job, Priority::kNormal);
      break;
    case Report::Kind::kEnding:
      job.state = JobState::kStopping;
      break;
    case Report::Kind::kEnded:
      OnEnded(job, report);
      break;
    default:
      break;
  }
  for (const Listener& listener : listeners_) listener(job, report);
}

void Jobs::OnEnded(Job& job, const Report& report) {
  job.end = report.head.end;
  job.trouble = report.text;
  if (job.launched) {
    Log(Level::kVerbose, "job ", job.name, ": ended as ",
        OutcomeName(job.end.outcome), " with status ", job.end.status);
    // Even a job that got no process has its start and its end.
    if (job.pid == 0) EmitWithCommand("start", job, Priority::kHigh);
    if (events_.enabled()) {
      JsonObject event = NewJobEvent("end", job.name, job.id);
      job.end.AddTo(event);
      events_.Write(event.Line(), Priority::kHigh);
    }
  }
  table_.MarkEnded(job);
}

void Jobs::EndUnstarted(Job& job, int status, std::string trouble) {
  OnReport(job,
           {.head = {.kind = Report::Kind::kEnded,
                     .end = {.outcome = Outcome::kFailed, .status = status}},
            .text = std::move(trouble)});
}

void Jobs::EmitWithCommand(absl::string_view event, const Job& job,
                           Priority priority) {
  if (!events_.enabled()) return;
  events_.Write(NewJobEvent(event, job.name, job.id)
                    .Int("pid", job.pid)
                    .Raw("argv", job.argv_json)
                    .Line(),
                priority);
}

}  // namespace foster
