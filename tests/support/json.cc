#include "tests/support/json.h"

#include <gtest/gtest.h>
#include <json/reader.h>

#include <memory>

#include "config/text/printable.h"

namespace foster {

Json::Value ReadJson(const std::string& text) {
  Json::CharReaderBuilder builder;
  Json::CharReaderBuilder::strictMode(&builder.settings_);
  const std::unique_ptr<Json::CharReader> reader(builder.newCharReader());
  Json::Value value;
  std::string errors;
  EXPECT_TRUE(IsUtf8(text)) << text;
  EXPECT_TRUE(
      reader->parse(text.data(), text.data() + text.size(), &value, &errors))
      << errors << text;
  return value;
}

std::vector<std::string> Strings(const Json::Value& array) {
  std::vector<std::string> strings;
  for (const Json::Value& item : array) strings.push_back(item.asString());
  return strings;
}

Json::Value ProcessNamed(const Json::Value& holder, const std::string& comm) {
  for (const Json::Value& process : holder["processes"]) {
    if (process["comm"] == comm) return process;
  }
  ADD_FAILURE() << "no " << comm << " in " << holder.toStyledString();
  return {};
}

}  // namespace foster

void Json::PrintTo(const Value& value, std::ostream* out) {
  *out << value.toStyledString();
}
