#include "config/values/scalars.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/text/suggest.h"

namespace foster {

absl::StatusOr<int> ParseNumber(absl::string_view text, int least, int most) {
  int number = 0;
  if (!absl::SimpleAtoi(text, &number) || number < least || number > most) {
    return Error("not a whole number from ", least, " to ", most);
  }
  return number;
}

absl::StatusOr<bool> ParseBoolean(absl::string_view text) {
  bool value = absl::EqualsIgnoreCase(text, "on");
  if (value || absl::EqualsIgnoreCase(text, "off") ||
      absl::SimpleAtob(text, &value)) {
    return value;
  }
  return Error("write yes or no");
}

absl::Status NotOneOf(absl::string_view text,
                      const std::vector<std::string>& choices) {
  return Error("not one of ", absl::StrJoin(choices, ", "),
               DidYouMean(text, choices));
}

std::vector<absl::string_view> SplitList(absl::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(", \t"), absl::SkipEmpty());
}

absl::Status CheckJobName(absl::string_view name) {
  const bool allowed = std::all_of(name.begin(), name.end(), [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_.-", c);
  });
  if (allowed && !name.empty() && name.size() <= 64) return absl::OkStatus();
  return Error(Quoted(name),
               " is not a job name; use 1 to 64 letters, digits, _, . or -");
}

}  // namespace foster
