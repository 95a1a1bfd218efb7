// The requests whose answer depends on what a job reports later.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "init/supervisor/job_table.h"
#include "reaper/job/messages.h"

namespace foster {

// The reply that names a job.
JsonObject JobReply(const Job& job);

// The reply to `wait`.
std::string EndReply(const Job& job);

class Waiters {
 public:
  using Answer = std::function<void(int64_t client,
                                    const absl::StatusOr<std::string>& reply)>;

  explicit Waiters(Answer answer) : answer_(std::move(answer)) {}

  void AwaitReady(int64_t client, const Job& job);
  void AwaitEnd(int64_t client, const Job& job);
  // The jobs' reports must carry `client` as their token.
  void AwaitExplanations(int64_t client, std::set<int64_t> jobs);

  void OnReport(const Job& job, const Report& report);
  void Forget(int64_t client) { waiting_.erase(client); }

 private:
  enum class Want { kReady, kEnd, kExplanations };

  struct Waiter {
    Want want;
    std::set<int64_t> jobs;
    std::string processes;  // The elements of the array so far.
    std::string text;
  };

  void OnUnattendedReport(const Job& job, Report::Kind kind);
  // The reply, if `report` completes it.
  static std::optional<absl::StatusOr<std::string>> Take(int64_t client,
                                                         Waiter& waiter,
                                                         const Job& job,
                                                         const Report& report);
  static std::string ExplainReply(const Waiter& waiter);

  Answer answer_;
  std::map<int64_t, Waiter> waiting_;
  std::set<int64_t> unattended_;  // Starting jobs that no client waits for.
};

}  // namespace foster
