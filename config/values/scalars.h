// Numbers, booleans, lists and names.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace foster {

absl::StatusOr<int> ParseNumber(absl::string_view text, int least, int most);

absl::StatusOr<bool> ParseBoolean(absl::string_view text);

// The position of `text` among `choices`, in any letter case.
absl::StatusOr<int> ParseChoice(
    absl::string_view text, std::initializer_list<absl::string_view> choices);

// The items of a list that has commas or spaces between them.
std::vector<absl::string_view> SplitList(absl::string_view text);

absl::Status CheckJobName(absl::string_view name);

}  // namespace foster
