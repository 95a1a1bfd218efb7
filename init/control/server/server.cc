#include "init/control/server/server.h"

#include "config/text/status.h"
#include "config/warnings.h"
#include "init/control/protocol/replies.h"
#include "init/control/server/fifo_files.h"
#include "init/supervisor/plan.h"
#include "reaper/output/event.h"

namespace foster {
namespace {

std::string OkReply() { return JsonObject().Bool("ok", true).Line(); }

bool MayWait(const Request& request, const Job* job) {
  if (request.verb == Verb::kRestart) return true;
  if (job != nullptr && !job->live()) return false;
  return request.wait || request.verb == Verb::kSpawn ||
         request.verb == Verb::kWait || request.verb == Verb::kExplain;
}

// A job of the file that never gets ready ends the start.
bool StopsEverything(const Request& request, const Job* job) {
  if (request.verb == Verb::kSpawn) return request.job.essential;
  if (request.verb != Verb::kClose) return false;
  return job->essential ||
         (job->role == JobRole::kFile && job->live() && !job->was_ready);
}

bool RunsOrIsDone(const Job& job) {
  return job.state == JobState::kRunning ||
         (job.oneshot && job.was_ready && job.end.status == 0);
}

// Whether a bare `ready` can be true with `job` as it is.
bool IsHealthy(const Job& job) {
  if (job.role == JobRole::kSpawned || !job.listed || job.closed) return true;
  const bool succeeded = job.was_ready && job.end.status == 0;
  return RunsOrIsDone(job) || (succeeded && (!job.live() || job.in_pause()));
}

// Why a job has no process: "has not started yet".
std::string DescribeAbsence(const Job& job) {
  const std::string end =
      absl::StrCat("ended as ", OutcomeName(job.end.outcome), " with status ",
                   job.end.status);
  if (job.in_pause())
    return absl::StrCat("waits for restart ", job.restarts, "; its last run ",
                        end);
  return job.live() ? "has not started yet" : "has " + end;
}

// What could not be understood may be an argument or the value of a variable,
// so only the client is shown the part of the message that quotes it.
absl::Status WithoutQuotedText(const absl::Status& refusal) {
  const absl::string_view text = refusal.message();
  const size_t first = text.find('\'');
  if (!absl::IsInvalidArgument(refusal) || first == text.rfind('\''))
    return refusal;
  return Error(text.substr(0, first), "'...", text.substr(text.rfind('\'')));
}

}  // namespace

[[gnu::noinline]] ControlServer::ControlServer(std::string path,
                                               const Plan& plan, Jobs& jobs,
                                               Supervisor& supervisor,
                                               EventLog& events)
    : path_(std::move(path)),
      plan_(plan),
      jobs_(jobs),
      supervisor_(supervisor),
      events_(events),
      clients_(path_, owner_, [this](int64_t client) { OnClientGone(client); }),
      waiters_(
          [this](int64_t client, const absl::StatusOr<std::string>& reply) {
            Answer(client, reply);
          }) {
  jobs_.AddObserver(
      [this](const Job& job, const Report& report) { OnReport(job, report); });
}

[[gnu::noinline]] absl::Status ControlServer::Open() {
  // With no oneshot, this runs at once, and the files are made for their owner.
  supervisor_.AfterOneshots([this] {
    if (!plan_.main.identity.pending) owner_ = plan_.main.identity;
    if (fifo_) fifo_->HandOver();
  });
  fifo_.emplace(path_, plan_.init.control_mode, owner_,
                [this](absl::string_view line, const absl::Status& flaw) {
                  OnLine(line, flaw);
                });
  RETURN_IF_ERROR(fifo_->Open());
  RemoveStaleFifos(path_, owner_);
  return absl::OkStatus();
}

[[gnu::noinline]] void ControlServer::Close() {
  fifo_->StopReading();
  clients_.Flush(supervisor_.budget_end());
  fifo_.reset();
}

void ControlServer::OnReport(const Job& job, const Report& report) {
  waiters_.OnReport(job, report);
  if (job.live()) return;
  if (const auto attached = attachments_.extract(job.id))
    RemoveOneShotFifos(path_, attached.mapped().reply_name, owner_);
}

void ControlServer::OnClientGone(int64_t client) {
  for (const auto& [id, attachment] : attachments_) {
    if (attachment.client != client) continue;
    Job& job = *jobs_.table().FindById(id);
    job.Close();
    jobs_.Stop(job, {});
  }
  waiters_.Forget(client);
}

void ControlServer::OnLine(absl::string_view line, const absl::Status& flaw) {
  const absl::StatusOr<std::string> reply_name = TakeReplyName(line);
  const absl::StatusOr<int64_t> client =
      reply_name.ok() ? clients_.Open(*reply_name) : reply_name.status();
  absl::Status status = flaw;
  if (status.ok())
    status = client.ok() ? Serve(*client, *reply_name, line) : client.status();
  if (status.ok()) return;
  // Such a check can cross with the end of its job or client, which is no
  // fault.
  if (reply_name.ok() && IsRunningCheck(*reply_name))
    return clients_.Answer(client.value_or(kNoClient), RefusalReply(status));
  Answer(client.value_or(kNoClient), status);
}

absl::Status ControlServer::Serve(int64_t client, std::string reply_name,
                                  absl::string_view line) {
  Words words;
  Request request;
  RETURN_IF_ERROR(Store(SplitWords(line), words));
  RETURN_IF_ERROR(Store(ParseRequest(words), request));
  request.reply_name = std::move(reply_name);
  RETURN_IF_ERROR(CheckAllowed(PermissionFor(request)));
  // With no main job, `close main` still means `stop`.
  if (request.verb == Verb::kClose && request.name == kMainJobName &&
      plan_.init.pause) {
    request = {.verb = Verb::kStop};
  }
  Job* job = nullptr;
  if (request.verb != Verb::kSpawn && !request.name.empty()) {
    RETURN_IF_ERROR(Store(jobs_.table().Find(request.name), job));
  }
  if (request.verb == Verb::kStop) RETURN_IF_ERROR(CheckAllowed(Verb::kStop));
  if (const absl::Status allowed = CheckAllowed(Verb::kStop);
      !allowed.ok() && StopsEverything(request, job)) {
    return absl::PermissionDeniedError(absl::StrCat(
        allowed.message(), ", and the end of this job stops everything"));
  }
  if (client != kNoClient && MayWait(request, job)) {
    RETURN_IF_ERROR(clients_.CheckRoomToWait());
  }
  return Dispatch(client, std::move(request), job);
}

// `ctl run` needs only `spawn`, although it also signals its job and asks
// whether that is running. Whoever may spawn could run kill and ps.
Verb ControlServer::PermissionFor(const Request& request) {
  const Verb verb = request.verb;
  if (verb != Verb::kSignal &&
      (verb != Verb::kReady || CheckAllowed(verb).ok()))
    return verb;
  const Job* const job = jobs_.table().Find(request.name).value_or(nullptr);
  return job != nullptr && job->attached ? Verb::kSpawn : verb;
}

absl::Status ControlServer::CheckAllowed(Verb verb) const {
  const std::optional<VerbSet>& allowed = plan_.init.control_allow;
  if (!allowed || (*allowed)[static_cast<size_t>(verb)])
    return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat(
      "--control-allow (ControlAllow) does not list ", VerbName(verb)));
}

absl::Status ControlServer::Dispatch(int64_t client, Request request,
                                     Job* job) {
  switch (request.verb) {
    case Verb::kSpawn:
      return Spawn(client, std::move(request));
    case Verb::kRestart:
      RETURN_IF_ERROR(Store(supervisor_.RequestRestart(*job), job));
      waiters_.AwaitReady(client, *job);
      break;
    case Verb::kSignal:
      return Signal(client, request, *job);
    case Verb::kClose:
      CloseJob(client, request, *job);
      break;
    case Verb::kWait:
      waiters_.AwaitEnd(client, *job);
      break;
    case Verb::kList:
      if (client != kNoClient) Answer(client, jobs_.table().ListReply());
      break;
    case Verb::kReady:
      Answer(client, ReadyReply(job));
      break;
    case Verb::kExplain:
      if (client != kNoClient) Explain(client, job);
      break;
    case Verb::kStop:
      supervisor_.RequestStop();
      Answer(client, OkReply());
      break;
  }
  return absl::OkStatus();
}

absl::Status ControlServer::Spawn(int64_t client, Request request) {
  if (supervisor_.winding_down()) {
    return absl::UnavailableError(
        "foster is stopping, and starts no more jobs");
  }
  if (request.attached && client == kNoClient) {
    return Error(
        "--attached needs a client to watch; send it with @REPLY, or with "
        "foster ctl");
  }
  const Words warnings = JobWarnings(request.job);
  ASSIGN_OR_RETURN(JobSpec spec,
                   SpecForRequest(std::move(request.job), plan_.main));
  if (request.attached) RETURN_IF_ERROR(ResolveClientStreams(spec));
  ASSIGN_OR_RETURN(Job* const job, jobs_.Spawn(std::move(spec)));
  for (const std::string& warning : warnings)
    warnings_.Warn(absl::StrCat("job ", job->name, ": ", warning));
  job->attached = request.attached;
  if (job->attached)
    attachments_[job->id] = {client, std::move(request.reply_name)};
  request.wait ? waiters_.AwaitEnd(client, *job)
               : waiters_.AwaitReady(client, *job);
  return absl::OkStatus();
}

// Makes each @NAME among the job's input and outputs that FIFO in the reply
// directory. A client in another container cannot know foster's path to it.
absl::Status ControlServer::ResolveClientStreams(JobSpec& spec) const {
  JobSettings& job = spec.settings;
  spec.client_directory = ReplyDirectory(path_) + "/";
  for (std::string* path : {&job.input, &job.output, &job.error_output}) {
    if (path->empty() || path->front() != '@') continue;
    if (LeavesRoot(spec.identity) && !owner_.account) {
      return absl::PermissionDeniedError(
          "the main job's user cannot open a client's FIFOs until the oneshots "
          "are done; wait for foster ctl ready");
    }
    const std::string name = path->substr(1);
    RETURN_IF_ERROR(CheckReplyName(name));
    *path = spec.client_directory + name;
  }
  return absl::OkStatus();
}

void ControlServer::CloseJob(int64_t client, const Request& request, Job& job) {
  job.Close();
  jobs_.Stop(job, {.kill_signal = request.job.kill_signal,
                   .timeout = request.job.timeout_stop});
  // This comes second, so that the ladder is the one that was asked for.
  if (job.role == JobRole::kMain) supervisor_.RequestStop();
  request.wait ? waiters_.AwaitEnd(client, job)
               : Answer(client, JobReply(job).Line());
}

absl::Status ControlServer::Signal(int64_t client, const Request& request,
                                   const Job& job) {
  if (!job.live() || !job.launched) {
    return absl::NotFoundError(
        absl::StrCat("the job ", job.name, " ", DescribeAbsence(job)));
  }
  const std::optional<TerminalSize>& size = request.job.pty_size;
  if (size && !job.pty) {
    return Error("--pty-size sizes a terminal, and the job ", job.name,
                 " has none; start it with --pty");
  }
  jobs_.Send(job, size ? Command(command::Resize{*size})
                       : command::Forward{request.signal});
  Answer(client, OkReply());
  return absl::OkStatus();
}

std::string ControlServer::ReadyReply(const Job* job) const {
  JsonObject reply = JsonObject().Bool("ok", true);
  if (supervisor_.winding_down()) return reply.Bool("ready", false).Line();
  if (job != nullptr) return reply.Bool("ready", RunsOrIsDone(*job)).Line();
  Words down;
  for (const auto& [id, other] : jobs_.table().jobs()) {
    if (!IsHealthy(other)) down.push_back(other.name);
  }
  reply.Bool("ready", down.empty());
  if (!down.empty()) reply.Raw("down", JsonStrings(down));
  return reply.Line();
}

void ControlServer::Explain(int64_t client, const Job* job) {
  std::set<int64_t> asked;
  std::string absent;
  for (const auto& [id, other] : jobs_.table().jobs()) {
    if (job != nullptr && job != &other) continue;
    if (other.live() && other.launched) {
      asked.insert(id);
    } else if (other.role == JobRole::kFile &&
               (job != nullptr || !IsHealthy(other))) {
      absl::StrAppend(&absent, "job ", other.name, " ", DescribeAbsence(other),
                      ".\n");
    }
  }
  waiters_.AwaitExplanations(client, asked, std::move(absent));
  for (const int64_t id : asked) {
    jobs_.Send(*jobs_.table().FindById(id), command::Explain{client});
  }
}

void ControlServer::Answer(int64_t client,
                           const absl::StatusOr<std::string>& reply) {
  if (reply.ok()) return clients_.Answer(client, *reply);
  const absl::Status refusal = WithoutQuotedText(reply.status());
  refusals_.Warn(absl::StrCat("refused a request (", RefusalCode(refusal),
                              "): ", refusal.message()));
  JsonObject event = NewEvent("refused");
  events_.Write(AddRefusal(refusal, event).Line(), Priority::kLow);
  clients_.Answer(client, RefusalReply(reply.status()));
}

}  // namespace foster
