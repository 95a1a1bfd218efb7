// Reads foster's JSON with a parser that is not foster's.
#pragma once

#include <json/value.h>

#include <ostream>
#include <string>
#include <vector>

namespace foster {

// Fails the test if `text` is not strict JSON.
Json::Value ReadJson(const std::string& text);

std::vector<std::string> Strings(const Json::Value& array);

// The entry of `processes` with this name, or null.
Json::Value ProcessNamed(const Json::Value& holder, const std::string& comm);

}  // namespace foster

namespace Json {
void PrintTo(const Value& value, std::ostream* out);
}  // namespace Json
