// Turns a file as people save it into its logical lines.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace foster {

inline constexpr size_t kLargestConfigFile = 1 << 20;

inline constexpr absl::string_view kByteOrderMark = "\xef\xbb\xbf";

struct FileLine {
  int number;              // Of its first physical line.
  std::string text;        // Trimmed, and neither empty nor a comment.
  absl::string_view flaw;  // Why it cannot be read as it shows, if so.
};

// Refuses a file that is too large, or UTF-16.
absl::Status CheckTextFile(absl::string_view file_name, absl::string_view text);

bool HasCurlyQuote(absl::string_view text);

// Handles a BOM, any line ending, comments and continued lines. Errors start
// with `file_name:LINE`.
absl::StatusOr<std::vector<FileLine>> LogicalLines(absl::string_view file_name,
                                                   absl::string_view text);

}  // namespace foster
