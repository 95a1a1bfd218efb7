#include "init/control/server/waiters.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "init/control/server/clients.h"

namespace foster {
namespace {

// Leaves room for one more job's share within 1 MiB.
constexpr size_t kLargestExplanation = 768 << 10;

absl::Status NeverReady(const Job& job) {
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
  if (job.end.outcome == Outcome::kFailed) {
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

void Waiters::AwaitExplanations(int64_t client, std::set<int64_t> jobs) {
  Waiter waiter = {Want::kExplanations, std::move(jobs)};
  if (waiter.jobs.empty()) return answer_(client, ExplainReply(waiter));
  waiting_[client] = std::move(waiter);
}

void Waiters::OnReport(const Job& job, const Report& report) {
  OnUnattendedReport(job, report.head.kind);
  for (auto entry = waiting_.begin(); entry != waiting_.end();) {
    auto& [client, waiter] = *entry;
    const auto reply = waiter.jobs.contains(job.id)
                           ? Take(client, waiter, job, report)
                           : std::nullopt;
    if (reply) answer_(client, *reply);
    entry = reply ? waiting_.erase(entry) : std::next(entry);
  }
}

// With nobody to answer, a failed start is still a refusal for the events.
void Waiters::OnUnattendedReport(const Job& job, Report::Kind kind) {
  if (kind == Report::Kind::kReady) unattended_.erase(job.id);
  if (kind != Report::Kind::kEnded || unattended_.erase(job.id) == 0) return;
  const bool closed_early = !job.listed && job.end.outcome != Outcome::kFailed;
  if (!closed_early) answer_(kNoClient, NeverReady(job));
}

std::optional<absl::StatusOr<std::string>> Waiters::Take(int64_t client,
                                                         Waiter& waiter,
                                                         const Job& job,
                                                         const Report& report) {
  const Report::Kind kind = report.head.kind;
  const bool ended = kind == Report::Kind::kEnded;
  if (waiter.want == Want::kEnd && ended) return EndReply(job);
  if (waiter.want == Want::kReady && ended) return NeverReady(job);
  if (waiter.want == Want::kReady && kind == Report::Kind::kReady) {
    return JobReply(job).Int("pid", job.pid).Line();
  }
  const bool explained =
      kind == Report::Kind::kExplained && report.head.number == client;
  if (waiter.want != Want::kExplanations || !(explained || ended))
    return std::nullopt;
  if (explained &&
      waiter.processes.size() + waiter.text.size() < kLargestExplanation) {
    const absl::string_view elements =
        absl::string_view(report.json).substr(1, report.json.size() - 2);
    const bool comma = !waiter.processes.empty() && !elements.empty();
    absl::StrAppend(&waiter.processes, comma ? "," : "", elements);
    absl::StrAppend(&waiter.text, "job ", job.name, ": ", report.text);
  }
  waiter.jobs.erase(job.id);
  if (waiter.jobs.empty()) return ExplainReply(waiter);
  return std::nullopt;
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
