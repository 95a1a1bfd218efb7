// Turns a file as people save it into its logical lines.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace foster {

inline constexpr size_t kLargestConfigFile = 1 << 20;

struct FileLine {
  int number;  // Of its first physical line.
  std::string text;
  std::string flaw;  // Why it cannot be read as it shows, if so.  // Trimmed,
                     // and neither empty nor a comment.
};

// Handles a BOM, any line ending, comments and continued lines. Errors start
// with `file_name:LINE`.
absl::StatusOr<std::vector<FileLine>> LogicalLines(absl::string_view file_name,
                                                   absl::string_view text);

}  // namespace foster
