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

// Whether the next run takes over the clients that wait for `ended` to be
// ready.
bool GoesOn(const Job& ended) {
  return ended.asked_to_restart && ended.next_run != 0;
}

}  // namespace

JsonObject JobReply(const Job& job) {
  return JsonObject()
      .Bool("ok", true)
      .String("job", job.name)
      .Int("id", job.id);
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

void Waiters::OnReport(const Job& job, const Report& report) {
  if (std::holds_alternative<report::Ended>(report)) {
    // With nobody to answer, a failed start is still a refusal for the events.
    const bool closed_early = job.closed && job.end.outcome != Outcome::kFailed;
    if (unattended_.erase(job.id) > 0 && !closed_early) {
      if (GoesOn(job)) {
        unattended_.insert(job.next_run);
      } else {
        answer_(kNoClient, NeverReady(job));
      }
    }
  } else if (std::holds_alternative<report::Ready>(report)) {
    if (job.asked_to_restart) return;
    unattended_.erase(job.id);
  } else if (!std::holds_alternative<report::Explained>(report)) {
    return;
  }
  for (auto entry = waiting_.begin(); entry != waiting_.end();) {
    auto& [client, waiter] = *entry;
    const std::optional<Reply> reply =
        waiter.jobs.contains(job.id) ? ReplyTo(client, waiter, job, report)
                                     : std::nullopt;
    if (reply) answer_(client, *reply);
    entry = reply ? waiting_.erase(entry) : std::next(entry);
  }
}

std::optional<Waiters::Reply> Waiters::ReplyTo(int64_t client, Waiter& waiter,
                                               const Job& job,
                                               const Report& report) {
  if (std::holds_alternative<report::Ready>(report)) {
    if (waiter.want != Want::kReady) return std::nullopt;
    return JobReply(job).Int("pid", job.pid).Line();
  }
  if (const auto* explained = std::get_if<report::Explained>(&report)) {
    if (waiter.want != Want::kExplanations || client > explained->token)
      return std::nullopt;
    if (waiter.processes.size() + waiter.text.size() < kLargestExplanation) {
      const absl::string_view array = explained->processes_json;
      const absl::string_view elements = array.substr(1, array.size() - 2);
      const bool comma = !waiter.processes.empty() && !elements.empty();
      absl::StrAppend(&waiter.processes, comma ? "," : "", elements);
      absl::StrAppend(&waiter.text, "job ", job.name, ": ", explained->text);
    }
  } else if (waiter.want == Want::kEnd) {
    return EndReply(job);
  } else if (waiter.want == Want::kReady) {
    if (!GoesOn(job)) return NeverReady(job);
    waiter.jobs.insert(job.next_run);
  }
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
