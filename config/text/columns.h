// Lines text up in columns. Pure.
#pragma once

#include <string>
#include <vector>

#include "config/text/words.h"

namespace foster {

// Each row starts with `indent`. All rows have the same number of cells.
std::string Columns(const std::vector<Words>& rows, absl::string_view indent);

}  // namespace foster
