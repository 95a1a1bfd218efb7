// Sets of Linux capabilities.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace foster {

// Bit N stands for capability N.
using CapabilitySet = uint64_t;

constexpr CapabilitySet CapabilityBit(int capability) {
  return CapabilitySet{1} << capability;
}

// Reads `none`, or a list such as `net_bind_service,CAP_CHOWN`.
absl::StatusOr<CapabilitySet> ParseCapabilities(absl::string_view text);

// "CAP_CHOWN,CAP_KILL", or "none".
std::string CapabilityNames(CapabilitySet set);

}  // namespace foster
