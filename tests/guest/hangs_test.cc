// The hangs in shell, Python and C get the same answers on other kernels.
#include "tests/support/hangs.h"

#include <regex>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "tests/guest/transcript.h"

namespace foster {
namespace {

using testing::ContainsRegex;

Words HangFiles() {
  Words files;
  for (const Hang& hang : LightHangs()) {
    if (!hang.needs_wchan) files.push_back(hang.file);
  }
  return files;
}

// A view is "init" or "sibling", and Yama's setting.
class GuestHang : public GuestTest {
 protected:
  GuestHang() {
    for (const Hang& hang : LightHangs()) {
      if (hang.file == std::get<2>(GetParam())) hang_ = hang;
    }
    if (std::get<0>(GetParam()) != "aarch64") return;
    // C is built with musl there, whose join does not name the thread.
    if (hang_.file == absl::string_view("c-joined-reader.c"))
      hang_ = {hang_.file, "threads", "^program waits inside the process.$"};
    // Arm's kernel forgets the system call of a process that it stops.
    if (hang_.file == absl::string_view("stopped-ttin.sh")) {
      hang_ = {hang_.file, "sleeping stopped waiting-for-child watching",
               "^cat holds up sh: it is stopped by a signal.$"};
    }
  }

  // In the form that the patterns of a Hang expect.
  std::string Plain(const std::string& text) const {
    const std::string line = text.substr(0, text.find('\n'));
    return absl::StrReplaceAll(
        std::regex_replace(line, std::regex(R"(^job main: |\[\d+\])"), ""),
        {{absl::StrCat(" (", hang_.file, ")"), ""}});
  }

  void ExpectTheAnswerOfAnInit(const std::string& view) const {
    const Json::Value reply = ReadJson(File(view));
    std::set<std::string> causes;
    for (const std::string& finding : FindingsIn(reply))
      causes.insert(finding.substr(finding.rfind(':') + 1));
    EXPECT_EQ(absl::StrJoin(causes, " "), hang_.causes) << view;
    EXPECT_THAT(Plain(reply["text"].asString()),
                ContainsRegex(hang_.first_line))
        << view;
  }

  Hang hang_ = {};
};

TEST_P(GuestHang, InitFindsItUnderYamaAsWithout) {
  Recall(hang_.file);
  ExpectTheAnswerOfAnInit("init0");
  ExpectTheAnswerOfAnInit("init1");
}

TEST_P(GuestHang, SiblingFindsItOrUnderYamaNamesTheRemedy) {
  Recall(hang_.file);
  const char* right =
      hang_.from_tool != nullptr ? hang_.from_tool : hang_.first_line;
  const std::string in_full = Plain(File("sibling0"));
  EXPECT_THAT(in_full, ContainsRegex(right));
  // The length of a sleep is in the process's memory, which Yama hides.
  const std::string without_times = std::regex_replace(
      in_full, std::regex(R"( for (at most another )?\d+s)"), "");
  EXPECT_THAT(Plain(File("sibling1")),
              testing::AnyOf(
                  in_full, without_times,
                  ContainsRegex(hang_.when_hidden != nullptr ? hang_.when_hidden
                                                             : right),
                  HasSubstr("foster ctl explain")));
}

INSTANTIATE_TEST_SUITE_P(, GuestHang, GuestTest::InEachGuest(HangFiles()),
                         GuestTest::Name);

}  // namespace
}  // namespace foster
