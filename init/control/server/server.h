// Carries out control requests.
#pragma once

#include <optional>
#include <string>

#include "init/control/protocol/request.h"
#include "init/control/server/attachments.h"
#include "init/control/server/clients.h"
#include "init/control/server/request_fifo.h"
#include "init/control/server/waiters.h"
#include "init/supervisor/supervisor.h"
#include "reaper/output/log.h"

namespace foster {

class ControlServer {
 public:
  // All of these must outlive this.
  ControlServer(const Plan& plan, Jobs& jobs, Supervisor& supervisor,
                EventLog& events);

  absl::Status Open(const std::string& path);

  // Stops listening, so that clients learn that foster is gone.
  void Close();

 private:
  void OnClientGone(int64_t client);
  void OnLine(absl::string_view line, const absl::Status& flaw);
  absl::Status Serve(int64_t client, std::string reply_name,
                     absl::string_view line);
  Verb PermissionFor(const Request& request);
  absl::Status CheckAllowed(Verb verb) const;
  absl::Status Dispatch(int64_t client, Request request, Job* job);
  absl::Status Spawn(int64_t client, Request request);
  void CloseJob(int64_t client, const Request& request, Job& job);
  absl::Status Signal(int64_t client, const Request& request, const Job& job);
  std::string ReadyReply(const Job* job) const;
  void Explain(int64_t client, const Job* job);
  void Answer(int64_t client, const absl::StatusOr<std::string>& reply);

  const Plan& plan_;
  Jobs& jobs_;
  Supervisor& supervisor_;
  EventLog& events_;
  Identity owner_;  // Of the FIFO: foster's own until the oneshots are done.
  std::optional<RequestFifo> fifo_;
  std::optional<Clients> clients_;
  std::optional<Attachments> attachments_;
  Waiters waiters_;
  LimitedLog refusals_;
  LimitedLog warnings_;
};

}  // namespace foster
