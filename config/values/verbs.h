// The verbs of control requests.
#pragma once

#include <bitset>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace foster {

enum class Verb {
  kSpawn,
  kClose,
  kRestart,
  kWait,
  kSignal,
  kList,
  kReady,
  kExplain,
  kStop
};

// Indexed by Verb.
using VerbSet = std::bitset<static_cast<size_t>(Verb::kStop) + 1>;

absl::StatusOr<Verb> ParseVerb(absl::string_view text);

// Reads a list of verbs, or `all`.
absl::StatusOr<VerbSet> ParseVerbs(absl::string_view text);

absl::string_view VerbName(Verb verb);

}  // namespace foster
