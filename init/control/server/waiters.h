// The requests whose answer depends on what a job reports later. Pure.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "absl/functional/function_ref.h"
#include "init/supervisor/job_table.h"

namespace foster {

// The reply that names a job.
JsonObject JobReply(const Job& job);
// The reply to `wait`.
std::string EndReply(const Job& job);

class Waiters : public JobObserver {
 public:
  using Reply = absl::StatusOr<std::string>;
  using Answer = std::function<void(int64_t client, const Reply& reply)>;

  explicit Waiters(Answer answer) : answer_(std::move(answer)) {}

  // If `job` is to be restarted, it is its next run that must get ready.
  void AwaitReady(int64_t client, const Job& job);
  void AwaitEnd(int64_t client, const Job& job);
  // Each of the jobs must be asked with `client` as the token. The reply's text
  // begins with `text`.
  void AwaitExplanations(int64_t client, std::set<int64_t> jobs,
                         std::string text = "");

  void Forget(int64_t client) { waiting_.erase(client); }

  void OnReady(const Job& job) override;
  void OnExplained(const Job& job, const report::Explained& explained) override;
  void OnEnded(const Job& job) override;

 private:
  enum class Want { kReady, kEnd, kExplanations };
  struct Waiter {
    Want want;
    std::set<int64_t> jobs;
    std::string processes;  // The elements of the array so far.
    std::string text;
  };

  // Answers each client of `job` for whom `reply_for` has a reply.
  void AnswerWaiting(
      const Job& job,
      absl::FunctionRef<std::optional<Reply>(int64_t client, Waiter& waiter)>
          reply_for);
  // The reply, if `job` was the last that it waited for.
  static std::optional<Reply> CrossOff(const Job& job, Waiter& waiter);
  static std::string ExplainReply(const Waiter& waiter);

  Answer answer_;
  std::map<int64_t, Waiter> waiting_;
  std::set<int64_t> unattended_;  // Starting jobs that no client waits for.
};

}  // namespace foster
