#include "config/text/json_reader.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "config/text/status.h"
#include "config/text/words.h"

namespace foster {
namespace {

constexpr int kDeepest = 16;

bool Take(absl::string_view& text, absl::string_view token) {
  text = absl::StripLeadingAsciiWhitespace(text);
  return absl::ConsumePrefix(&text, token);
}

// The escapes that JsonString writes are C's too.
bool TakeString(absl::string_view& text, std::string& out) {
  if (!Take(text, "\"")) return false;
  size_t end = 0;
  while (end < text.size() && text[end] != '"')
    end += text[end] == '\\' ? 2 : 1;
  if (end >= text.size()) return false;
  const absl::string_view content = text.substr(0, end);
  text.remove_prefix(end + 1);
  return Store(Unescape(content), out).ok();
}

// NOLINTNEXTLINE(misc-no-recursion): at most kDeepest deep.
bool TakeValue(absl::string_view& text, int depth, JsonValue& value) {
  const bool object = Take(text, "{");
  if (!object && !Take(text, "[")) {
    if (absl::StartsWith(text, "\"")) return TakeString(text, value.text);
    value.text = std::string(text.substr(0, text.find_first_of(",]} \n")));
    text.remove_prefix(value.text.size());
    return !value.text.empty();
  }
  const absl::string_view close = object ? "}" : "]";
  if (Take(text, close)) return true;
  do {
    JsonValue& item = value.items.emplace_back();
    if (object && !(TakeString(text, item.key) && Take(text, ":")))
      return false;
    if (depth == kDeepest || !TakeValue(text, depth + 1, item)) return false;
  } while (Take(text, ","));
  return Take(text, close);
}

}  // namespace

const JsonValue& JsonValue::operator[](absl::string_view name) const {
  for (const JsonValue& item : items) {
    if (item.key == name) return item;
  }
  static const auto* const missing = new JsonValue;
  return *missing;
}

std::optional<JsonValue> ParseJson(absl::string_view text) {
  JsonValue value;
  if (TakeValue(text, 0, value) && absl::StripAsciiWhitespace(text).empty())
    return value;
  return std::nullopt;
}

}  // namespace foster
