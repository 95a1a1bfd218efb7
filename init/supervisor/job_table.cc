#include "init/supervisor/job_table.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "config/text/printable.h"
#include "config/text/status.h"

namespace foster {
namespace {

constexpr pid_t kLargestPid = 4 << 20;
// With each restart, the numbers `id` and `restarts` can get longer. A job of
// the file also stays listed when it is closed.
constexpr size_t kRoomForLaterRuns = 60;

std::string ListEntry(const Job& job, pid_t pid, absl::string_view state,
                      const JobEnd* last_end) {
  JsonObject entry;
  entry.String("job", job.name)
      .Int("id", job.id)
      .Int("pid", pid)
      .Raw("argv", job.argv_json)
      .String("state", state)
      .Int("restarts", job.restarts);
  if (job.closed) entry.Bool("closed", true);
  if (last_end != nullptr) {
    entry.String("outcome", OutcomeName(last_end->outcome))
        .Int("status", last_end->status);
    if (last_end->leader.signal != 0)
      entry.String("signal", SignalName(last_end->leader.signal));
  }
  return entry.Text();
}

std::string EncodeList(const std::vector<std::string>& entries) {
  return JsonObject().Bool("ok", true).Raw("jobs", JsonArray(entries)).Line();
}

}  // namespace

absl::StatusOr<Job> JobTable::Admit(const JobSettings& settings) const {
  if (settings.role != JobRole::kMain && settings.name == kMainJobName) {
    return absl::AlreadyExistsError(
        "the name main is the main job's; pick another");
  }
  // A file has each name once, and may have too many jobs for a walk at each.
  if (settings.role == JobRole::kSpawned) {
    RETURN_IF_ERROR(CheckNameIsFree(settings.name));
    RETURN_IF_ERROR(CheckCounts());
  }
  Job job = NewJob(settings);
  if (!serves_list_) return job;
  const size_t projected = ProjectedListBytes(false) + job.list_bytes;
  if (projected <= kLargestList) return job;
  return absl::ResourceExhaustedError(absl::StrCat(
      "with the job ", settings.name, ", the reply to list could reach ",
      projected, " bytes, past its limit of ", kLargestList,
      " (1 MiB); close jobs, or shorten their commands"));
}

Job JobTable::NewJob(const JobSettings& settings) const {
  Job job = {.id = next_id_,
             .name = settings.name,
             .role = settings.role,
             .essential = settings.essential,
             .oneshot = settings.type == JobType::kOneshot,
             .pty = settings.pty,
             .has_timeout_stop = settings.timeout_stop.has_value(),
             .stop_turn = settings.stop_turn,
             .argv_json = JsonStrings(settings.command.words)};
  if (!serves_list_) return job;
  // The longest pid and end, and a comma.
  JobEnd longest = {.outcome = Outcome::kUnreapable, .status = 255};
  longest.leader.signal = kLastSignal - 1;  // RTMIN+29
  job.list_bytes = ListEntry(job, kLargestPid, "ended", &longest).size() + 1;
  if (job.role != JobRole::kSpawned) job.list_bytes += kRoomForLaterRuns;
  return job;
}

absl::Status JobTable::CheckNameIsFree(absl::string_view name) const {
  const auto holder = jobs_.find(NewestNamed(name));
  if (holder == jobs_.end() || !holder->second.live() || holder->second.closed)
    return absl::OkStatus();
  return absl::AlreadyExistsError(absl::StrCat(
      "the job ", name, " is live; close it, or pick another name"));
}

absl::Status JobTable::CheckCounts() const {
  int live = 0;
  int closing = 0;
  for (const auto& [id, job] : jobs_) {
    if (job.role == JobRole::kSpawned && job.live())
      ++(job.closed ? closing : live);
  }
  if (live < max_jobs_ && closing < max_jobs_) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "MaxJobs is ", max_jobs_, " and that many jobs are ",
      live >= max_jobs_ ? "live; close one" : "still closing; wait for one",
      ", or raise --max-jobs"));
}

Job& JobTable::Add(Job job) {
  size_t projected =
      serves_list_ ? ProjectedListBytes(true) + job.list_bytes : 0;
  for (auto id = ended_.begin(); projected > kLargestList && id != ended_.end();
       ++id) {
    Job& old = *FindById(*id);
    if (std::exchange(old.listed, false)) projected -= old.list_bytes;
    std::string().swap(old.argv_json);
  }
  return jobs_[next_id_++] = std::move(job);
}

absl::StatusOr<int64_t> JobTable::Reserve(const JobSettings& settings) {
  absl::StatusOr<Job> job = Admit(settings);
  if (!job.ok()) return job.status();
  return Add(*std::move(job)).id;
}

void JobTable::AddSwitchedOff(const JobSettings& settings) {
  Job job = NewJob(settings);
  job.id = 0;
  off_[job.name] = ListEntry(job, 0, "off", nullptr);
}

Job& JobTable::AddNextRun(Job& ended, const JobSettings& settings) {
  Job next = NewJob(settings);
  next.restarts = ended.restarts + 1;
  next.was_ready = ended.was_ready;
  next.end = ended.end;
  next.list_bytes = ended.list_bytes;
  ended.listed = false;
  ended.next_run = next.id;
  RememberEnd(ended);
  return Add(std::move(next));
}

absl::StatusOr<Job*> JobTable::Find(absl::string_view name) {
  int64_t id = 0;
  if (!absl::StartsWith(name, "%") || !absl::SimpleAtoi(name.substr(1), &id))
    id = NewestNamed(name);
  if (Job* job = FindById(id)) return job;
  if (off_.contains(name)) {
    return absl::NotFoundError(absl::StrCat(
        "the job ", name, " is switched off by its ConditionEnvironment"));
  }
  return absl::NotFoundError(absl::StrCat(
      "there is no job ", Quoted(name), ", live or among the last ",
      kEndsRemembered, " that ended; see list"));
}

int64_t JobTable::NewestNamed(absl::string_view name) const {
  for (auto job = jobs_.rbegin(); job != jobs_.rend(); ++job) {
    if (job->second.name == name) return job->first;
  }
  return 0;
}

Job* JobTable::FindById(int64_t id) {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : &found->second;
}

Job* JobTable::FindLive(int64_t id) {
  Job* const job = FindById(id);
  return job != nullptr && job->live() ? job : nullptr;
}

void JobTable::MarkEnded(Job& job) {
  job.state = JobState::kEnded;
  if (job.role != JobRole::kSpawned) return;
  if (job.end.outcome == Outcome::kFailed || job.attached) job.listed = false;
  RememberEnd(job);
}

void JobTable::RememberEnd(Job& job) {
  if (!job.listed) std::string().swap(job.argv_json);
  ended_.push_back(job.id);
  if (ended_.size() <= kEndsRemembered) return;
  jobs_.erase(ended_.front());
  ended_.pop_front();
}

std::string JobTable::ListReply() const {
  constexpr const char* kStates[] = {"starting", "running", "stopping",
                                     "ended"};
  std::vector<std::string> entries;
  for (const auto& [id, job] : jobs_) {
    if (!job.listed) continue;
    const bool has_end = !job.live() || job.restarts > 0;
    // A oneshot is running only once its leader has succeeded, and is gone.
    const bool has_leader = !job.oneshot || job.state != JobState::kRunning;
    entries.push_back(ListEntry(job, has_leader ? job.pid : 0,
                                kStates[static_cast<int>(job.state)],
                                has_end ? &job.end : nullptr));
  }
  for (const auto& [name, entry] : off_) entries.push_back(entry);
  return EncodeList(entries);
}

size_t JobTable::ProjectedListBytes(bool with_ended_spawns) const {
  size_t bytes = EncodeList({}).size();
  for (const auto& [id, job] : jobs_) {
    if (job.listed &&
        (with_ended_spawns || job.live() || job.role != JobRole::kSpawned))
      bytes += job.list_bytes;
  }
  for (const auto& [name, entry] : off_) bytes += entry.size() + 1;
  return bytes;
}

}  // namespace foster
