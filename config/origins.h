// Where each setting was given, for messages about what is found after parsing.
#pragma once

#include <algorithm>
#include <map>

#include "absl/strings/match.h"
#include "config/text/words.h"

namespace foster {

// From a setting's name to "--linger", "FOSTER_LINGER" or
// "app.conf:3: LingerSec". A list has one for each of its items.
using Origins = std::map<absl::string_view, Words>;

// That of the item `index`, or of the last. It is `key` if nobody gave one.
inline absl::string_view OriginOf(const Origins& origins, absl::string_view key,
                                  size_t index = SIZE_MAX) {
  const auto found = origins.find(key);
  if (found == origins.end()) return key;
  return found->second[std::min(index, found->second.size() - 1)];
}

inline bool IsFromFile(absl::string_view origin) {
  return absl::StrContains(origin, ": ");
}
inline bool IsFromFlag(absl::string_view origin) {
  return !IsFromFile(origin) && absl::StartsWith(origin, "-");
}

}  // namespace foster
