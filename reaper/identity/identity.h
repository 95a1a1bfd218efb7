// Who a job runs as.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "config/settings.h"
#include "reaper/identity/accounts.h"

namespace foster {

struct Identity {
  std::optional<Account> account;             // Unset: as foster.
  std::optional<CapabilitySet> capabilities;  // Unset: as foster.
  bool no_new_privileges = false;
  // Its user does not exist yet, so nothing may run with this identity.
  bool pending = false;
};

// Looks the job's user up, and checks that foster can give what it asks for.
// An unknown user or group is NotFound.
absl::StatusOr<Identity> ResolveIdentity(const JobSettings& job);

// The capabilities that a job with `identity` has.
CapabilitySet CapabilitiesOf(const Identity& identity);

inline bool LeavesRoot(const Identity& identity) {
  return identity.account && identity.account->uid != 0;
}

// Becomes `identity` for good. For a child, just before its exec.
absl::Status AssumeIdentity(const Identity& identity);

}  // namespace foster
