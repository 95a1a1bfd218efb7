// The requests whose answer depends on what a job reports later. Pure.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "init/supervisor/job_table.h"
#include "reaper/report/reports.h"

namespace foster {

// The reply that names a job.
JsonObject JobReply(const Job& job);

class Waiters {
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

  void OnReport(const Job& job, const Report& report);

 private:
  enum class Want { kReady, kEnd, kExplanations };
  struct Waiter {
    Want want;
    std::set<int64_t> jobs;
    std::string processes;  // The elements of the array so far.
    std::string text;
  };

  // Nothing if `client` waits on after this report of one of its jobs.
  static std::optional<Reply> ReplyTo(int64_t client, Waiter& waiter,
                                      const Job& job, const Report& report);
  static std::string ExplainReply(const Waiter& waiter);

  Answer answer_;
  std::map<int64_t, Waiter> waiting_;
  std::set<int64_t> unattended_;  // Starting jobs that no client waits for.
};

}  // namespace foster
