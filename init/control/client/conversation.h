// Sends one request to a running foster, and gets its reply.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "config/text/words.h"
#include "reaper/os/signal_inbox.h"

namespace foster {

class Conversation {
 public:
  // What a client that does more than wait can add.
  struct Hooks {
    // Runs once foster is there, before the request goes out.
    std::function<absl::Status()> on_connected;
    // Returns false to let the signal act on this process.
    std::function<bool(int signal)> on_signal;
  };

  explicit Conversation(std::string control, Hooks hooks = {});
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation() { RemoveFifos(); }

  // Returns the reply's line. It waits up to `retry` for a foster that is not
  // up yet, and never for one that has died.
  absl::StatusOr<std::string> Ask(const Words& request, absl::Duration retry);

  // Whether foster has taken the request, and has yet to answer.
  bool IsPending();
  // Sends a further request. Its reply goes to the FIFO that MakeFifo made for
  // `suffix`, or else nowhere. False if it cannot go at once.
  bool Tell(const Words& request, absl::string_view suffix = "") const;

  // Makes and opens the FIFO whose name is the reply's and then `suffix`. A
  // foster of another user gets `others_may`, a mode.
  absl::StatusOr<Fd> MakeFifo(absl::string_view suffix, int flags,
                              mode_t others_may);

  // No other client has it.
  const std::string& id() const { return id_; }
  const std::string& reply_name() const { return reply_name_; }
  const std::string& reply_path() const { return reply_path_; }

 private:
  absl::Status Connect();
  absl::StatusOr<std::string> AwaitReply(absl::Time accept_by);
  void Read();
  void OnSignal(int signal);
  void RemoveFifos();
  bool answered() const { return !reply_.empty() && reply_.back() == '\n'; }

  std::string control_;
  Hooks hooks_;
  std::string id_;
  std::string reply_name_;
  std::string reply_path_;
  Words made_;  // The paths of the FIFOs.
  std::string reply_;
  uid_t server_user_ = 0;
  Fd requests_;
  Fd replies_;
  SignalInbox signals_;
  Watch readable_;
  Watch server_gone_;
  bool accepted_ = false;
  bool cut_off_ = false;
};

}  // namespace foster
