// Finds the word that a typo meant.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace foster {

// The nearest of `known` that is at most `most_edits` from `word`, in any
// letter case, or null. To cut a word short is one edit.
const std::string* Nearest(absl::string_view word,
                           const std::vector<std::string>& known,
                           size_t most_edits);

// "; did you mean X?" for the nearest of `known`, or "" if none is near.
std::string DidYouMean(absl::string_view word,
                       const std::vector<std::string>& known);

}  // namespace foster
