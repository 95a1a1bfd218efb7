// With no flag, foster is right in every situation of docs/programs.md but the
// misses that the page names. The flag that it gives for a miss mends that.
#include "tests/support/situations.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "tests/support/foster_test.h"

namespace foster {

void PrintTo(const Situation& situation, std::ostream* out) {
  *out << situation.title;
}

namespace {

class RealPrograms : public testing::TestWithParam<Situation> {};

TEST_P(RealPrograms, LoseNothing) {
  SKIP_UNLESS(IsRoot(), "some of the servers change their user");
  const std::string missing = MissingProgram();
  SKIP_UNLESS(missing.empty(), missing + " is not installed");
  // The benchmark has the time for more tries.
  Situation once = GetParam();
  once.tries = 1;
  EXPECT_EQ(PlaySituation(once, "foster " + once.miss.value_or("") + " --"),
            absl::OkStatus());
}

// A miss that a flag mends is played with that flag.
std::vector<Situation> EntrypointsThatCanBeRight() {
  std::vector<Situation> rows = Entrypoints();
  std::erase_if(rows, [](const Situation& row) { return row.miss == ""; });
  return rows;
}

TEST(Entrypoints, ManualNamesEveryMissWithItsFlagAndCountsTheRest) {
  const std::string page = SlurpSource("docs/programs.md");
  int right = 0;
  for (const Situation& row : Entrypoints()) {
    if (!row.miss) {
      ++right;
      continue;
    }
    const std::string flag = row.miss->empty() ? "none" : "`" + *row.miss + "`";
    EXPECT_THAT(page,
                HasSubstr(absl::StrCat("| ", row.title, " | ", flag, " |")));
  }
  EXPECT_THAT(page, HasSubstr(absl::StrCat("**", right, "** |\n")));
}

std::string NameOfSituation(const testing::TestParamInfo<Situation>& info) {
  std::string name;
  for (const char letter : info.param.title) {
    if (absl::ascii_isalnum(letter)) name += letter;
    if (letter == ' ') name += '_';
  }
  return name;
}

INSTANTIATE_TEST_SUITE_P(Servers, RealPrograms, testing::ValuesIn(Situations()),
                         NameOfSituation);
INSTANTIATE_TEST_SUITE_P(Entrypoints, RealPrograms,
                         testing::ValuesIn(EntrypointsThatCanBeRight()),
                         NameOfSituation);

}  // namespace
}  // namespace foster
