// Reads the JSON of foster's own replies. Pure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace foster {

struct JsonValue {
  std::string key;               // If it is an object's member.
  std::string text;              // A string's content, or a scalar's spelling.
  std::vector<JsonValue> items;  // Of an array or an object.

  // An empty value if there is no such member.
  const JsonValue& operator[](absl::string_view name) const;
};

std::optional<JsonValue> ParseJson(absl::string_view text);

}  // namespace foster
