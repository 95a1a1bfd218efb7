// Signal names, numbers and sets.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace foster {

inline constexpr int kLastSignal = 64;

// A set of signals in the kernel's layout, as /proc and system calls have it.
struct SignalSet {
  uint64_t bits = 0;

  constexpr SignalSet& Add(int signal) {
    bits |= uint64_t{1} << (signal - 1);
    return *this;
  }
  constexpr SignalSet Without(int signal) const {
    return {bits & ~SignalSet().Add(signal).bits};
  }
  constexpr bool Has(int signal) const {
    return signal > 0 && ((bits >> (signal - 1)) & 1) != 0;
  }
};

inline constexpr SignalSet kAllSignals = {~uint64_t{0}};

// Whether `signal` ends a process that does nothing about it.
bool EndsByDefault(int signal);

// Reads `TERM`, `SIGTERM`, `term`, `15` or `RTMIN+3`.
absl::StatusOr<int> ParseSignal(absl::string_view text);

// "TERM", "RTMIN+3", or the number if it has no name.
std::string SignalName(int signal);

}  // namespace foster
