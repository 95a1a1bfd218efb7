#include "init/control/server/waiters.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "init/control/server/clients.h"

namespace foster {
namespace {

// Leaves room for one more job's share within 1 MiB.
constexpr size_t kLargestExplanation = 768 << 10;

absl::Status NeverReady(const Job& job) {
  if (job.asked_to_restart) {
    return absl::AbortedError(absl::StrCat("job ", job.name, " ended as ",
                                           OutcomeName(job.end.outcome),
                                           ", and its restart was called off"));
  }
  const absl::string_view trouble = absl::StripAsciiWhitespace(job.trouble);
  return absl::AbortedError(
      job.end.outcome == Outcome::kFailed
          ? std::string(trouble)
          : absl::StrCat("job ", job.name, " ended with status ",
                         job.end.status, " before it was ready",
                         trouble.empty() ? "" : "\n", trouble));
}

}  // namespace

JsonObject JobReply(const Job& job) {
  return JsonObject()
      .Bool("ok", true)
      .String("job", job.name)
      .Int("id", job.id);
}

std::string EndReply(const Job& job) {
  JsonObject reply = JobReply(job);
  job.end.AddTo(reply);
  // An attached client shows the job to its user, who may not see the log.
  if (job.end.outcome == Outcome::kFailed ||
      (job.attached && !job.trouble.empty())) {
    reply.String("message", absl::StripAsciiWhitespace(job.trouble));
  }
  return reply.Line();
}

void Waiters::AwaitReady(int64_t client, const Job& job) {
  if (client == kNoClient) {
    unattended_.insert(job.id);
  } else {
    waiting_[client] = {Want::kReady, {job.id}};
  }
}

void Waiters::AwaitEnd(int64_t client, const Job& job) {
  if (!job.live()) return answer_(client, EndReply(job));
  if (client != kNoClient) waiting_[client] = {Want::kEnd, {job.id}};
}

void Waiters::AwaitExplanations(int64_t client, std::set<int64_t> jobs,
                                std::string text) {
  Waiter waiter = {Want::kExplanations, std::move(jobs), "", std::move(text)};
  if (waiter.jobs.empty()) return answer_(client, ExplainReply(waiter));
  waiting_[client] = std::move(waiter);
}

void Waiters::OnReady(const Job& job) {
  if (job.asked_to_restart) return;
  unattended_.erase(job.id);
  AnswerWaiting(
      job, [&job](int64_t /*client*/, Waiter& waiter) -> std::optional<Reply> {
        if (waiter.want != Want::kReady) return std::nullopt;
        return JobReply(job).Int("pid", job.pid).Line();
      });
}

void Waiters::OnExplained(const Job& job, const report::Explained& explained) {
  AnswerWaiting(
      job, [&](int64_t client, Waiter& waiter) -> std::optional<Reply> {
        if (waiter.want != Want::kExplanations || client > explained.token)
          return std::nullopt;
        if (waiter.processes.size() + waiter.text.size() <
            kLargestExplanation) {
          const absl::string_view array = explained.processes_json;
          const absl::string_view elements = array.substr(1, array.size() - 2);
          const bool comma = !waiter.processes.empty() && !elements.empty();
          absl::StrAppend(&waiter.processes, comma ? "," : "", elements);
          absl::StrAppend(&waiter.text, "job ", job.name, ": ", explained.text);
        }
        return CrossOff(job, waiter);
      });
}

void Waiters::OnEnded(const Job& job) {
  const bool goes_on = job.asked_to_restart && job.next_run != 0;
  // With nobody to answer, a failed start is still a refusal for the events.
  const bool closed_early = job.closed && job.end.outcome != Outcome::kFailed;
  if (unattended_.erase(job.id) > 0 && !closed_early && !goes_on)
    answer_(kNoClient, NeverReady(job));
  AnswerWaiting(
      job, [&](int64_t /*client*/, Waiter& waiter) -> std::optional<Reply> {
        if (waiter.want == Want::kEnd) return EndReply(job);
        if (waiter.want == Want::kReady && goes_on) {
          waiter.jobs = {job.next_run};
          return std::nullopt;
        }
        if (waiter.want == Want::kReady) return NeverReady(job);
        return CrossOff(job, waiter);
      });
}

void Waiters::AnswerWaiting(
    const Job& job,
    absl::FunctionRef<std::optional<Reply>(int64_t client, Waiter& waiter)>
        reply_for) {
  for (auto entry = waiting_.begin(); entry != waiting_.end();) {
    auto& [client, waiter] = *entry;
    const std::optional<Reply> reply =
        waiter.jobs.contains(job.id) ? reply_for(client, waiter) : std::nullopt;
    if (reply) answer_(client, *reply);
    entry = reply ? waiting_.erase(entry) : std::next(entry);
  }
}

std::optional<Waiters::Reply> Waiters::CrossOff(const Job& job,
                                                Waiter& waiter) {
  waiter.jobs.erase(job.id);
  if (!waiter.jobs.empty()) return std::nullopt;
  return ExplainReply(waiter);
}

std::string Waiters::ExplainReply(const Waiter& waiter) {
  return JsonObject()
      .Bool("ok", true)
      .Raw("processes", JsonArray({waiter.processes}))
      .String("text", waiter.text.empty() ? "No process is left to look at.\n"
                                          : waiter.text)
      .Line();
}

}  // namespace foster
