#include "init/supervisor/job_table.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "config/text/printable.h"

namespace foster {
namespace {

constexpr pid_t kLargestPid = 4 << 20;
// With each restart, the numbers `id` and `restarts` can get longer.
constexpr size_t kRoomForRestarts = 40;

std::string ListEntry(const Job& job, pid_t pid, JobState state,
                      const JobEnd& end) {
  constexpr const char* kStates[] = {"starting", "running", "stopping",
                                     "ended"};
  JsonObject entry;
  entry.String("job", job.name)
      .Int("id", job.id)
      .Int("pid", pid)
      .Raw("argv", job.argv_json)
      .String("state", kStates[static_cast<int>(state)])
      .Int("restarts", job.restarts);
  if (state == JobState::kEnded)
    entry.String("outcome", OutcomeName(end.outcome)).Int("status", end.status);
  return entry.Text();
}

std::string EncodeList(const std::vector<std::string>& entries) {
  return JsonObject().Bool("ok", true).Raw("jobs", JsonArray(entries)).Line();
}

}  // namespace

JobTable::JobTable(int max_jobs, bool serves_list)
    : max_jobs_(max_jobs),
      serves_list_(serves_list),
      most_list_bytes_(EncodeList({}).size()) {}

absl::StatusOr<Job> JobTable::Admit(const JobSettings& settings) const {
  if (settings.role != JobRole::kMain && settings.name == kMainJobName) {
    return absl::AlreadyExistsError(
        "the name main is the main job's; pick another");
  }
  if (const auto newest = newest_by_name_.find(settings.name);
      newest != newest_by_name_.end()) {
    const Job& holder = jobs_.find(newest->second)->second;
    if (holder.live() && holder.listed) {
      return absl::AlreadyExistsError(
          absl::StrCat("the job ", settings.name,
                       " is live; close it, or pick another name"));
    }
  }
  if (settings.role == JobRole::kSpawned) {
    if (absl::Status counts = CheckCounts(); !counts.ok()) return counts;
  }
  Job job = NewJob(settings);
  if (most_list_bytes_ + job.list_bytes <= kLargestList) return job;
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
             .stop_turn = settings.stop_turn,
             .argv_json = JsonStrings(settings.command.words)};
  if (!serves_list_) return job;
  // The longest pid and end, and a comma.
  job.list_bytes = ListEntry(job, kLargestPid, JobState::kEnded,
                             {.outcome = Outcome::kUnreapable, .status = 255})
                       .size() +
                   1;
  if (settings.restart != Restart::kNo) job.list_bytes += kRoomForRestarts;
  return job;
}

absl::Status JobTable::CheckCounts() const {
  int live = 0;
  int closing = 0;
  for (const auto& [id, job] : jobs_) {
    if (job.role == JobRole::kSpawned && job.live())
      ++(job.listed ? live : closing);
  }
  if (live < max_jobs_ && closing < max_jobs_) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "MaxJobs is ", max_jobs_, " and that many jobs are ",
      live >= max_jobs_ ? "live; close one" : "still closing; wait for one",
      ", or raise --max-jobs"));
}

Job& JobTable::Add(Job job) {
  most_list_bytes_ += job.list_bytes;
  size_t projected = most_list_bytes_ > kLargestList
                         ? ProjectedListBytes(true) + job.list_bytes
                         : 0;
  for (auto id = ended_.begin(); projected > kLargestList && id != ended_.end();
       ++id) {
    Job& old = *FindById(*id);
    if (std::exchange(old.listed, false)) projected -= old.list_bytes;
    std::string().swap(old.argv_json);
  }
  newest_by_name_[job.name] = next_id_;
  return jobs_[next_id_++] = std::move(job);
}

absl::StatusOr<int64_t> JobTable::Reserve(const JobSettings& settings) {
  absl::StatusOr<Job> job = Admit(settings);
  if (!job.ok()) return job.status();
  return Add(*std::move(job)).id;
}

Job& JobTable::AddNextRun(Job& ended, const JobSettings& settings) {
  Job next = NewJob(settings);
  next.restarts = ended.restarts + 1;
  next.was_ready = true;
  // This is how it ends if it is stopped in its pause.
  next.end = {.outcome = Outcome::kStopped, .status = ended.end.status};
  next.list_bytes = std::exchange(ended.list_bytes, 0);
  most_list_bytes_ -= next.list_bytes;
  ended.listed = false;
  std::string().swap(ended.argv_json);
  return Add(std::move(next));
}

absl::StatusOr<Job*> JobTable::Find(absl::string_view name) {
  int64_t id = 0;
  if (absl::string_view digits = name; absl::ConsumePrefix(&digits, "%")) {
    if (!absl::SimpleAtoi(digits, &id)) id = 0;
  } else if (const auto found = newest_by_name_.find(name);
             found != newest_by_name_.end()) {
    id = found->second;
  }
  if (Job* job = FindById(id)) return job;
  return absl::NotFoundError(absl::StrCat(
      "there is no job ", Quoted(name), ", live or among the last ",
      kEndsRemembered, " that ended; see list"));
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
  if (job.end.outcome == Outcome::kFailed || job.attached) job.listed = false;
  if (!job.listed) std::string().swap(job.argv_json);
  ended_.push_back(job.id);
  if (ended_.size() <= kEndsRemembered) return;
  const auto oldest = jobs_.find(ended_.front());
  ended_.pop_front();
  const auto newest = newest_by_name_.find(oldest->second.name);
  if (newest != newest_by_name_.end() && newest->second == oldest->first) {
    newest_by_name_.erase(newest);
  }
  most_list_bytes_ -= oldest->second.list_bytes;
  jobs_.erase(oldest);
}

std::string JobTable::ListReply() const {
  std::vector<std::string> entries;
  for (const auto& [id, job] : jobs_) {
    if (job.listed)
      entries.push_back(ListEntry(job, job.pid, job.state, job.end));
  }
  return EncodeList(entries);
}

size_t JobTable::ProjectedListBytes(bool with_ended) const {
  size_t bytes = EncodeList({}).size();
  for (const auto& [id, job] : jobs_) {
    if (job.listed && (with_ended || job.live())) bytes += job.list_bytes;
  }
  return bytes;
}

}  // namespace foster
