// Numbers, booleans, lists and names.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace foster {

absl::StatusOr<int> ParseNumber(absl::string_view text, int least, int most);

absl::StatusOr<bool> ParseBoolean(absl::string_view text);

// The error for a `text` that is none of `choices`.
absl::Status NotOneOf(absl::string_view text,
                      const std::vector<std::string>& choices);

// The items of a list that has commas or spaces between them.
std::vector<absl::string_view> SplitList(absl::string_view text);

absl::Status CheckJobName(absl::string_view name);

}  // namespace foster
