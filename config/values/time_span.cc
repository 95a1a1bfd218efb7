#include "config/values/time_span.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "config/text/status.h"

namespace foster {
namespace {

constexpr uint64_t kSecond = 1'000'000;
constexpr uint64_t kInfinity = std::numeric_limits<uint64_t>::max();

struct Unit {
  const char* spellings;
  uint64_t microseconds;
};

constexpr Unit kUnits[] = {
    {"us usec \u00b5s \u03bcs", 1},
    {"ms msec", 1000},
    {"s sec second seconds", kSecond},
    {"m min minute minutes", 60 * kSecond},
    {"h hr hour hours", 3600 * kSecond},
    {"d day days", 86400 * kSecond},
    {"w week weeks", 604800 * kSecond},
    {"M month months", 2629800 * kSecond},
    {"y year years", 31557600 * kSecond},
};

absl::string_view TakeDigits(absl::string_view& text) {
  const absl::string_view digits =
      text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

// Takes the longest unit that starts `text`. A bare number means seconds.
std::optional<uint64_t> TakeUnit(absl::string_view& text) {
  if (text.empty()) return kSecond;
  const size_t before = text.size();
  text = absl::StripLeadingAsciiWhitespace(text);
  size_t longest = 0;
  uint64_t microseconds = kSecond;
  for (const Unit& unit : kUnits) {
    for (const absl::string_view spelling :
         absl::StrSplit(unit.spellings, ' ')) {
      if (spelling.size() > longest && absl::StartsWith(text, spelling)) {
        longest = spelling.size();
        microseconds = unit.microseconds;
      }
    }
  }
  text.remove_prefix(longest);
  if (text.size() == before) return std::nullopt;  // As in `1.2.3`.
  return microseconds;
}

// Takes one number and its unit, as microseconds.
std::optional<uint64_t> TakeTerm(absl::string_view& text) {
  const bool has_sign = absl::ConsumePrefix(&text, "+");
  const absl::string_view whole = TakeDigits(text);
  const bool has_point = absl::ConsumePrefix(&text, ".");
  const absl::string_view fraction = TakeDigits(text);
  if (has_point && fraction.empty()) return std::nullopt;
  if (whole.empty() && (has_sign || !has_point)) return std::nullopt;
  int64_t count = 0;
  if (!whole.empty() &&
      std::from_chars(whole.begin(), whole.end(), count).ec != std::errc()) {
    return std::nullopt;
  }
  const std::optional<uint64_t> unit = TakeUnit(text);
  if (!unit || static_cast<uint64_t>(count) >= kInfinity / *unit) {
    return std::nullopt;
  }
  uint64_t total = count * *unit;
  uint64_t place = *unit;
  for (const char digit : fraction) total += (digit - '0') * (place /= 10);
  return total;
}

}  // namespace

absl::StatusOr<absl::Duration> ParseTimeSpan(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (text == "infinity") return absl::InfiniteDuration();
  uint64_t total = 0;
  do {
    const std::optional<uint64_t> term = TakeTerm(text);
    if (!term || *term >= kInfinity - total) {
      return Error("not a time; write 90, 1min 30s, 250ms or infinity");
    }
    total += *term;
    text = absl::StripLeadingAsciiWhitespace(text);
  } while (!text.empty());
  return absl::Seconds(static_cast<int64_t>(total / kSecond)) +
         absl::Microseconds(static_cast<int64_t>(total % kSecond));
}

std::string FormatTimeSpan(absl::Duration span) {
  if (span == absl::InfiniteDuration()) return "infinity";
  const bool small = span > absl::ZeroDuration() && span < absl::Seconds(1);
  const int64_t whole = absl::IDivDuration(
      span, small ? absl::Milliseconds(1) : absl::Seconds(1), &span);
  std::string text = absl::StrCat(whole);
  if (const int64_t rest = absl::ToInt64Microseconds(span); rest > 0) {
    absl::StrAppend(&text, ".",
                    absl::Dec(rest, small ? absl::kZeroPad3 : absl::kZeroPad6));
    text.erase(text.find_last_not_of('0') + 1);
  }
  return absl::StrCat(text, small ? "ms" : "s");
}

std::string RoughTimeSpan(absl::Duration span) {
  absl::Duration unit = absl::Microseconds(1);
  while (unit < absl::Seconds(1) && span >= unit * 100) unit *= 10;
  return FormatTimeSpan(absl::Trunc(span + unit / 2, unit));
}

}  // namespace foster
