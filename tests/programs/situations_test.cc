// Each "ok" in foster's columns of docs/programs.md is true, and where foster
// loses a row its peer loses it too.
#include "tests/support/situations.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tests/support/foster_test.h"

namespace foster {

void PrintTo(const Situation& situation, std::ostream* out) {
  *out << situation.title;
}

namespace {

// The cells of the row of the manual's table that starts with `title`.
Words TableRow(const std::string& title) {
  const std::string page = SlurpSource("docs/programs.md");
  for (absl::string_view line : absl::StrSplit(page, '\n')) {
    if (absl::ConsumePrefix(&line, "| " + title + " | ") &&
        absl::ConsumeSuffix(&line, " |")) {
      return absl::StrSplit(line, " | ");
    }
  }
  return {};
}

Contender PeerOf(const Contender& init) {
  const std::vector<Contender> all = Contenders();
  return *absl::c_find_if(
      all, [&](const Contender& other) { return other.title == init.peer; });
}

class RealPrograms : public testing::TestWithParam<Situation> {};

TEST_P(RealPrograms, FareAsTheManualSaysAndNoWorseThanUnderThePeer) {
  SKIP_UNLESS(IsRoot(), "some of the servers change their user");
  const std::string missing = MissingProgram();
  SKIP_UNLESS(missing.empty(), missing + " is not installed");
  const std::vector<Contender> inits = Contenders();
  const Words row = TableRow(GetParam().title);
  ASSERT_THAT(row, SizeIs(inits.size())) << "the row in docs/programs.md";
  // What is always right needs no second try.
  Situation once = GetParam();
  once.tries = 1;

  for (size_t column = 0; column < inits.size(); ++column) {
    const Contender& init = inits[column];
    if (init.peer.empty()) continue;
    if (row[column] == "ok") {
      EXPECT_EQ(PlaySituation(once, init), absl::OkStatus()) << init.title;
    } else {
      EXPECT_EQ(PlaySituation(GetParam(), PeerOf(init)).code(),
                absl::StatusCode::kDataLoss)
          << init.title << " does worse than " << init.peer;
    }
  }
}

std::string NameOfSituation(const testing::TestParamInfo<Situation>& info) {
  std::string name;
  for (const char letter : info.param.title) {
    if (absl::ascii_isalnum(letter)) name += letter;
    if (letter == ' ') name += '_';
  }
  return name;
}

INSTANTIATE_TEST_SUITE_P(, RealPrograms, testing::ValuesIn(Situations()),
                         NameOfSituation);

}  // namespace
}  // namespace foster
