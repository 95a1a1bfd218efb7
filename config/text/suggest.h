// Finds the word that a typo meant.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace foster {

// Two swapped letters count as one edit, since that is the commonest typo.
size_t EditDistance(const std::string& a, const std::string& b);

// "; did you mean X?" for the nearest of `known`, or "" if none is near.
std::string DidYouMean(absl::string_view word,
                       const std::vector<std::string>& known);

}  // namespace foster
