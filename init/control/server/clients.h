// The reply FIFOs that are open. A client that dies or never reads is let go.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "reaper/identity/identity.h"
#include "reaper/output/outlet.h"

namespace foster {

// Answers to it go nowhere.
inline constexpr int64_t kNoClient = 0;

class Clients {
 public:
  static constexpr size_t kMostWaiting = 256;

  // `on_gone` is told of a client that left before its answer.
  Clients(std::string control, const Identity& owner,
          std::function<void(int64_t client)> on_gone);

  // kNoClient for an empty name.
  absl::StatusOr<int64_t> Open(const std::string& reply_name);

  // Whether the newest client may be kept waiting.
  absl::Status CheckRoomToWait() const;

  void Answer(int64_t client, std::string line);

  // Gives the clients that are still reading a moment to finish, and a shorter
  // one if `budget_end` is near or past.
  void Flush(absl::Time budget_end);

 private:
  struct Client {
    Client(Fd reply, Callback on_event, Callback on_expiry)
        : fifo(std::move(reply)),
          gone(std::move(on_event)),
          expiry(std::move(on_expiry)) {}

    Fd fifo;
    Watch gone;
    Timer expiry;
    std::optional<Outlet> answer;
  };

  void OnMaybeGone(int64_t id);
  void DropIfDone(int64_t id);
  void DropSlowestPastLimits();
  void Drop(int64_t id);
  void HoldSpares();

  std::string control_;
  const Identity& owner_;
  std::function<void(int64_t)> on_gone_;
  std::map<int64_t, Client> clients_;
  int64_t last_id_ = kNoClient;
  // Given up when no descriptor is left, so that a refusal or `list` gets out.
  Fd spares_[2];
};

}  // namespace foster
