// The list of the core's files in docs/design.md is what an auditor relies on.
#include <gmock/gmock.h>

#include <filesystem>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "config/text/words.h"
#include "tests/support/host.h"

namespace foster {
namespace {

// What the backquotes of `cell` hold.
Words QuotedIn(const std::string& cell) {
  const Words parts = absl::StrSplit(cell, '`');
  Words quoted;
  for (size_t at = 1; at < parts.size(); at += 2) quoted.push_back(parts[at]);
  return quoted;
}

TEST(Design, NamesEveryFileOfTheCoreWithItsSize) {
  const std::string design = SlurpSource("docs/design.md");
  const size_t start = design.find("## What runs in PID 1");
  const Words lines = absl::StrSplit(
      design.substr(start, design.find("\n## ", start) - start), '\n');
  std::set<std::string> named;
  for (const std::string& line : lines) {
    const Words cells = absl::StrSplit(line, '|');
    int stated = 0;
    if (cells.size() != 6 ||
        !absl::SimpleAtoi(absl::StrReplaceAll(cells[4], {{",", ""}}),
                          &stated)) {
      continue;
    }
    size_t counted = 0;
    for (const std::string& name : QuotedIn(cells[2])) {
      const std::string stem =
          absl::StrCat(QuotedIn(cells[1]).at(0), "/", name);
      const std::string text =
          SlurpSource(stem + ".h") + SlurpSource(stem + ".cc");
      EXPECT_NE(text, "") << stem;
      counted += CountOf(text, "\n");
      named.insert(stem);
    }
    EXPECT_NEAR(counted, stated, stated * 0.1 + 10) << line;
  }
  for (const char* folder : {"/reaper", "/init/supervisor"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(
             absl::StrCat(SOURCE_DIRECTORY, folder))) {
      if (entry.is_directory()) continue;
      EXPECT_THAT(named,
                  testing::Contains(entry.path()
                                        .lexically_relative(SOURCE_DIRECTORY)
                                        .replace_extension()
                                        .string()));
    }
  }
}

}  // namespace
}  // namespace foster
