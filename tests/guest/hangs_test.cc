// The hangs of hangs.txt, on other kernels and under Yama.
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "config/text/words.h"
#include "tests/guest/transcript.h"

namespace foster {
namespace {

// Each row is a file and its findings.
std::vector<Words> HangRows() {
  std::vector<Words> rows;
  for (const absl::string_view line : absl::StrSplit(
           SlurpSource("tests/guest/hangs.txt"), '\n', absl::SkipEmpty())) {
    if (line[0] == '#') continue;
    rows.push_back(absl::StrSplit(line, ' ', absl::SkipEmpty()));
  }
  return rows;
}

Words HangFiles() {
  Words files;
  for (const Words& row : HangRows()) files.push_back(row[0]);
  return files;
}

std::string FirstLineOf(const std::string& text) {
  return text.substr(0, text.find('\n'));
}

class GuestHang : public GuestTest {
 protected:
  GuestHang() {
    for (const Words& row : HangRows()) {
      if (row[0] == hang()) wanted_.assign(row.begin() + 1, row.end());
    }
  }

  const std::string& hang() const { return std::get<2>(GetParam()); }

  Words Findings(const std::string& view) const {
    return FindingsIn(ReadJson(File(view)), File("names"));
  }

  std::string FirstLine(const std::string& view) const {
    return FirstLineOf(absl::StartsWith(view, "init")
                           ? ReadJson(File(view))["text"].asString()
                           : File(view + "-text"));
  }

  // The text puts the pid of each process that it speaks of in brackets.
  Words NamedInFirstLine(const std::string& view) const {
    Words named;
    for (const absl::string_view part :
         absl::StrSplit(FirstLine(view), absl::ByAnyChar("[]"))) {
      named.push_back(NameOfPid(File("names"), std::string(part)));
    }
    return named;
  }

  void ExpectTheRightAnswer(const std::string& view) const {
    EXPECT_THAT(Findings(view), testing::IsSupersetOf(wanted_));
    const Words first = absl::StrSplit(wanted_[0], ':');
    EXPECT_THAT(NamedInFirstLine(view),
                testing::Contains(first.size() > 2 ? first[2] : first[0]));
  }

  Words wanted_;
};

TEST_P(GuestHang, InitFindsItUnderYamaAsWithout) {
  Recall(hang());
  ExpectTheRightAnswer("init1");
  EXPECT_EQ(Findings("init1"), Findings("init0"));
  EXPECT_EQ(NamedInFirstLine("init1"), NamedInFirstLine("init0"));
}

TEST_P(GuestHang, SiblingFindsItOrUnderYamaNamesTheRemedy) {
  Recall(hang());
  ExpectTheRightAnswer("sibling0");
  if (absl::StrContains(FirstLine("sibling1"), "foster ctl explain")) return;
  // Yama hides timeouts, and without them a cycle is not called a deadlock.
  std::erase_if(wanted_, [](const std::string& finding) {
    return absl::EndsWith(finding, ":deadlock");
  });
  ExpectTheRightAnswer("sibling1");
}

INSTANTIATE_TEST_SUITE_P(, GuestHang, GuestTest::InEachGuest(HangFiles()),
                         GuestTest::Name);

}  // namespace
}  // namespace foster
