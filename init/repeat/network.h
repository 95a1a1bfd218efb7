// The network of --private-network.
#pragma once

#include "absl/status/status.h"

namespace foster {

// Moves this process to a new network namespace, whose loopback is up. If it
// lacks the privilege, it first enters a user namespace with its own ids.
absl::Status EnterOwnNetwork();

}  // namespace foster
