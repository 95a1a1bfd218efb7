#include "init/supervisor/jobs.h"

#include "config/exit_codes.h"
#include "init/supervisor/plan.h"
#include "reaper/output/event.h"
#include "reaper/output/log.h"

namespace foster {

Jobs::Jobs(const InitSettings& settings, const Origin& origin,
           JobRunner& runner, ReportQueue& reports, EventLog& events)
    : settings_(settings),
      origin_(origin),
      runner_(runner),
      reports_(reports),
      events_(events),
      table_(settings.max_jobs, !settings.control.empty()) {}

void Jobs::Launch(JobSpec& spec) {
  Job& job = *table_.FindById(spec.id);
  job.launched = true;
  const absl::Status status = Start(spec);
  if (status.ok()) return;
  std::string trouble =
      absl::StrCat(spec.traits.log_prefix, status.message(), "\n");
  LogText(Level::kError, trouble);
  EndUnstarted(job, std::move(trouble));
}

absl::StatusOr<Job*> Jobs::Spawn(JobSpec spec) {
  ASSIGN_OR_RETURN(Job job, table_.Admit(spec.settings));
  spec.id = job.id;
  if (const absl::Status status = Start(spec); !status.ok()) {
    // Any other code would read as a refusal of another kind.
    return absl::IsResourceExhausted(status)
               ? status
               : absl::AbortedError(status.message());
  }
  job.launched = true;
  return &table_.Add(std::move(job));
}

void Jobs::Stop(Job& job, const StopOrder& order) {
  if (!job.live()) return;
  const JobState before = std::exchange(job.state, JobState::kStopping);
  job.asked_to_stop = true;
  if (job.launched) return runner_.Send(job.id, command::Stop{order, Now()});
  if (before == JobState::kStopping) return;
  if (job.in_pause()) {
    const JobEnd end = {.outcome = Outcome::kStopped, .status = job.end.status};
    return reports_.Post(job.id, report::Ended{.end = end});
  }
  EndUnstarted(job,
               absl::StrCat("job ", job.name, ": stopped before its start\n"));
}

void Jobs::Send(const Job& job, const Command& command) {
  if (job.launched && job.live()) runner_.Send(job.id, command);
}

void Jobs::OnReport(int64_t id, const Report& report) {
  Job* job = table_.FindById(id);
  if (job == nullptr) return;
  if (const auto* started = std::get_if<report::Started>(&report)) {
    job->pid = started->leader;
    Log(Level::kVerbose, "job ", job->name, ": started as pid ", job->pid);
    EmitWithCommand("start", *job, Priority::kHigh);
  }
  if (std::holds_alternative<report::Ready>(report)) {
    job->was_ready = true;
    if (job->state == JobState::kStarting) job->state = JobState::kRunning;
    EmitWithCommand("ready", *job, Priority::kNormal);
  }
  if (const auto* ended = std::get_if<report::Ended>(&report))
    OnEnded(*job, *ended);
  if (std::holds_alternative<report::Ending>(report))
    job->state = JobState::kStopping;
  if (const auto* event = std::get_if<report::Event>(&report))
    events_.Write(event->line, event->priority);
  if (const auto* dropped = std::get_if<report::EventsDropped>(&report))
    events_.CountDropped(dropped->count);
  for (const Observer& observer : observers_) observer(*job, report);
}

absl::Status Jobs::Start(JobSpec& spec) {
  spec.traits = TraitsOf(spec.settings);
  if (spec.identity.pending) return WhyUserIsMissing(spec.settings);
  spec.origin = &origin_;
  spec.prefixes_lines = settings_.log_prefix;
  spec.wants_events = events_.enabled();
  spec.logged_reaps =
      settings_.log_reaps ? LoggedReaps::kAll : LoggedReaps::kCrashes;
  return runner_.Start(spec);
}

void Jobs::EndUnstarted(const Job& job, std::string trouble) {
  reports_.Post(job.id,
                report::Ended{.end = JobEnd::Unstarted(kExitFosterError),
                              .trouble = std::move(trouble)});
}

void Jobs::OnEnded(Job& job, const report::Ended& ended) {
  job.end = ended.end;
  job.trouble = ended.trouble;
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
