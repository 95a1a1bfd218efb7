#include "config/text/json_writer.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "config/text/printable.h"

namespace foster {

std::string JsonString(absl::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const size_t length = Utf8Length(text);
    const unsigned char lead = text[0];
    if (length == 0) {
      out += "\\ufffd";
    } else if (lead == '"' || lead == '\\') {
      out += {'\\', text[0]};
    } else if (lead == '\n') {
      out += "\\n";
    } else if (lead < ' ' || lead == 0x7f) {
      absl::StrAppend(&out, "\\u", absl::Hex(lead, absl::kZeroPad4));
    } else {
      out.append(text.data(), length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return out + '"';
}

std::string JsonArray(const std::vector<std::string>& elements) {
  return absl::StrCat("[", absl::StrJoin(elements, ","), "]");
}

std::string Decimal(double value, int decimals) {
  for (int i = 0; i < decimals; ++i) value *= 10;
  std::string digits = absl::StrCat(
      absl::Dec(std::llround(value),
                static_cast<absl::PadSpec>(absl::kNoPad + decimals)));
  return digits.insert(digits.size() - decimals, decimals > 0 ? "." : "");
}

JsonObject& JsonObject::Int(absl::string_view key, int64_t value) {
  return Raw(key, absl::StrCat(value));
}

std::string JsonStrings(const std::vector<std::string>& values) {
  std::vector<std::string> elements(values.size());
  std::transform(values.begin(), values.end(), elements.begin(), JsonString);
  return JsonArray(elements);
}

JsonObject& JsonObject::Raw(absl::string_view key, absl::string_view json) {
  absl::StrAppend(&text_, text_.size() > 1 ? ",\"" : "\"", key, "\":", json);
  return *this;
}

}  // namespace foster
