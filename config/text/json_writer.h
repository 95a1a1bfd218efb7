// Writes JSON that is valid UTF-8 whatever bytes go in.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace foster {

// An ill-formed byte becomes U+FFFD.
std::string JsonString(absl::string_view text);

// `elements` are encoded already.
std::string JsonArray(const std::vector<std::string>& elements);

std::string JsonStrings(const std::vector<std::string>& values);

// `value` with `decimals` places, for JSON and for people.
std::string Decimal(double value, int decimals);

class JsonObject {
 public:
  JsonObject& String(absl::string_view key, absl::string_view value) {
    return Raw(key, JsonString(value));
  }
  JsonObject& Bool(absl::string_view key, bool value) {
    return Raw(key, value ? "true" : "false");
  }
  JsonObject& Int(absl::string_view key, int64_t value);
  JsonObject& Strings(absl::string_view key,
                      const std::vector<std::string>& values) {
    return Raw(key, JsonStrings(values));
  }
  // `json` is encoded already.
  JsonObject& Raw(absl::string_view key, absl::string_view json);

  std::string Text() const { return text_ + "}"; }
  std::string Line() const { return text_ + "}\n"; }

 private:
  std::string text_ = "{";
};

}  // namespace foster
