// Carries out control requests.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "init/control/protocol/request.h"
#include "init/control/server/clients.h"
#include "init/control/server/request_fifo.h"
#include "init/control/server/waiters.h"
#include "init/supervisor/supervisor.h"
#include "reaper/output/log.h"

namespace foster {

class ControlServer {
 public:
  // All but `path` must outlive this.
  ControlServer(std::string path, const Plan& plan, Jobs& jobs,
                Supervisor& supervisor, EventLog& events);

  absl::Status Open();

  // Stops listening, so that clients learn that foster is gone.
  void Close();

 private:
  // The client of a `spawn --attached`, whose job lasts only as long as it
  // does.
  struct Attachment {
    int64_t client;
    std::string reply_name;
  };

  void OnReport(const Job& job, const Report& report);
  void OnClientGone(int64_t client);
  void OnLine(absl::string_view line, const absl::Status& flaw);
  absl::Status Serve(int64_t client, std::string reply_name,
                     absl::string_view line);
  Verb PermissionFor(const Request& request);
  absl::Status CheckAllowed(Verb verb) const;
  absl::Status Dispatch(int64_t client, Request request, Job* job);
  absl::Status Spawn(int64_t client, Request request);
  absl::Status ResolveClientStreams(JobSpec& spec) const;
  void CloseJob(int64_t client, const Request& request, Job& job);
  absl::Status Signal(int64_t client, const Request& request, const Job& job);
  std::string ReadyReply(const Job* job) const;
  void Explain(int64_t client, const Job* job);
  void Answer(int64_t client, const absl::StatusOr<std::string>& reply);

  const std::string path_;
  const Plan& plan_;
  Jobs& jobs_;
  Supervisor& supervisor_;
  EventLog& events_;
  Identity owner_;  // Of the FIFO: foster's own until the oneshots are done.
  std::optional<RequestFifo> fifo_;
  Clients clients_;
  std::map<int64_t, Attachment> attachments_;  // By job.
  Waiters waiters_;
  LimitedLog refusals_;
  LimitedLog warnings_;
};

}  // namespace foster
