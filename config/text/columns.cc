#include "config/text/columns.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace foster {

std::string Columns(const std::vector<Words>& rows, absl::string_view indent) {
  std::vector<size_t> widths(rows.empty() ? 0 : rows[0].size());
  for (const Words& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i)
      widths[i] = std::max(widths[i], row[i].size() + 2);
  }
  std::string text;
  for (const Words& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) {
      line += row[i];
      line.append(std::max(widths[i], row[i].size()) - row[i].size(), ' ');
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

}  // namespace foster
