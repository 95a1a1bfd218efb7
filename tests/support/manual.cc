#include "tests/support/manual.h"

#include "absl/strings/str_replace.h"
#include "tests/support/host.h"

namespace foster {

std::string CodeBlock(const std::string& page, const std::string& heading,
                      const std::string& language) {
  const std::string text = SlurpSource(page);
  const std::string fence = "```" + language + "\n";
  const size_t opening = text.find(fence, text.find("# " + heading + "\n"));
  if (opening == std::string::npos) {
    ADD_FAILURE() << page << " has no " << language << " under " << heading;
    return "";
  }
  const size_t start = opening + fence.size();
  return text.substr(start, text.find("```", start) - start);
}

std::string Replaced(const std::string& text, const std::string& from,
                     const std::string& to) {
  EXPECT_GT(CountOf(text, from), 0) << from << " is not in:\n" << text;
  return absl::StrReplaceAll(text, {{from, to}});
}

}  // namespace foster
