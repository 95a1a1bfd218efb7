// The messages and the draws of `foster repeat`.
#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "init/repeat/draws.h"
#include "init/repeat/message_finder.h"
#include "init/repeat/result_caches.h"
#include "init/repeat/tally.h"
#include "tests/support/host.h"

namespace foster {
namespace {

// The run hangs between `output` and `dump`, if there is one.
std::vector<Symptom> SymptomsOf(absl::string_view output,
                                const char* dump = nullptr) {
  MessageFinder finder;
  finder.Add(output);
  if (dump != nullptr) {
    finder.NoteHang();
    finder.Add(dump);
  }
  return finder.Finish("/tmp/foster-a1B2c3/17",
                       absl::StrCat(output, dump ? dump : ""));
}

std::string MessageOf(absl::string_view output, const char* dump = nullptr) {
  return absl::StrJoin(
      SymptomsOf(output, dump), ", ",
      [](std::string* out, const Symptom& one) { *out += one.message; });
}

std::string RecordedOutput(const char* name) {
  return SlurpSource(
      absl::StrCat("tests/fixtures/suites/output/", name, ".txt"));
}

// The record.sh scripts in tests/fixtures/suites make these files.
TEST(Messages, NameTheFailedTestsInRealOutput) {
  const std::pair<const char*, const char*> cases[] = {
      {"go-1", "TestRare/when_empty"},
      {"go-2", "TestCommon"},
      {"go-verbose-4", "TestCommon, TestRare/when_empty"},
      {"go-json-4", "TestCommon, TestRare/when_empty"},
      {"go-6", "TestDrain"},
      {"googletest-1", "All/Sizes.Rare/0"},
      {"googletest-2", "Queue.Common"},
      {"googletest-colour-4", "All/Sizes.Rare/0, Queue.Common"},
      {"googletest-6", "Queue.Crashes"},
      {"pytest-1", "test_flaky.py::test_rare[a - b]"},
      {"pytest-2", "test_flaky.py::test_common"},
      {"pytest-colour-4",
       "test_flaky.py::test_common, test_flaky.py::test_rare[a - b]"},
      {"tap-1", "queue > is rare"},
      {"tap-2", "is common"},
      {"tap-4", "is common, queue > is rare"},
      {"node-1", "queue > is rare"},
      {"node-2", "is common"},
      {"node-4", "is common, queue > is rare"},
      {"jest-1", "queue › is rare"},
      {"jest-colour-4", "is common, queue › is rare"},
      {"cargo-1", "tests::rare"},
      {"cargo-2", "tests::common"},
      {"cargo-4", "tests::common, tests::rare"},
  };
  for (const auto& [name, message] : cases) {
    EXPECT_EQ(MessageOf(RecordedOutput(name)), message) << name;
  }
}

// Two tests fail in each of these runs.
TEST(Messages, EachTestHasItsOwnFailingLine) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"go-verbose-4", "flaky_test.go:19", "flaky_test.go:26"},
      {"go-json-4", "flaky_test.go:19", "flaky_test.go:26"},
      {"googletest-colour-4", "googletest.cpp:16", "googletest.cpp:10"},
      {"pytest-colour-4", "test_flaky.py:13", "test_flaky.py:18"},
      {"tap-4", "flaky.test.js:7", "flaky.test.js:9"},
      {"node-4", "flaky.test.js:7", "flaky.test.js:9"},
      {"jest-colour-4", "flaky.spec.js:4", "flaky.spec.js:6"},
      {"cargo-4", "flaky.rs:12", "flaky.rs:17"},
  };
  for (const auto& [name, first, second] : cases) {
    const std::vector<Symptom> tests = SymptomsOf(RecordedOutput(name));
    ASSERT_EQ(tests.size(), 2) << name;
    using testing::HasSubstr;
    EXPECT_THAT(tests[0].lines,
                testing::AllOf(HasSubstr(first), Not(HasSubstr(second))));
    EXPECT_THAT(tests[1].lines,
                testing::AllOf(HasSubstr(second), Not(HasSubstr(first))));
  }
}

TEST(Messages, OfATestThatFailedBeforeAHangEndWhereTheDumpBegins) {
  EXPECT_EQ(
      SymptomsOf("--- FAIL: TestA (0s)\n  a_test.go:3: no\nSIGQUIT: quit\n"
                 "PC=0x4683a0\n")[0]
          .lines,
      "--- FAIL: TestA (0s)\na_test.go:3: no\n");
}

TEST(Messages, OfAHangNameNoTestThatPassed) {
  EXPECT_EQ(
      MessageOf(
          "scheduling tests via LoadScheduling\nt.py::stuck\nt.py::a[x y]\n"
          "[gw0] [ 50%] PASSED t.py::a[x y]\n",
          ""),
      "t.py::stuck");
  EXPECT_EQ(
      MessageOf("..",
                "  File \"/lib/queue.py\", line 90 in join\n"
                "  File \"/src/t.py\", line 9 in test_stuck\n"
                "  File \"/lib/python.py\", line 195 in pytest_pyfunc_call\n"),
      "t.py::test_stuck");
  for (const char* last : {"[gw0] [ 50%] PASSED t.py::a",
                           "--- PASS: TestA (0s)", "ok 1 - a", "test a ... ok"})
    EXPECT_EQ(MessageOf(last, ""), "(the output names no running test)");
}

TEST(CachedResults, AreToldFromCachedBuildsAndFromATestsOwnWords) {
  for (const char* line :
       {"ok  \tm/queue\t(cached)",
        R"({"Action":"output","Output":"ok  \tm/queue\t(cached)\n"})",
        "//queue:test   (cached) PASSED in 0.1s", "> Task :app:test UP-TO-DATE",
        "> Task :integrationTest FROM-CACHE",
        "web:test: cache hit, replaying logs 3f2a",
        "> nx run web:test  [local cache]"}) {
    EXPECT_NE(RemedyForCachedResult(line), "") << line;
  }
  for (const char* line :
       {"checking for gcc... (cached) yes", "ok 1 - reads (cached)",
        "> Task :compileTestJava UP-TO-DATE", "> Task :testClasses UP-TO-DATE",
        "web:build: cache hit, replaying logs 3f2a",
        "web:test: cache miss, executing 3f2a"}) {
    EXPECT_EQ(RemedyForCachedResult(line), "") << line;
  }
}

TEST(Messages, AreOtherwiseTheLastLineMasked) {
  const std::pair<const char*, const char*> cases[] = {
      {"", ""},
      {"first\n  last \r\n\n \n", "last"},
      {"10%\r\x1b[31mbroken\x1b[0m", "broken"},
      {"dial 127.0.0.1:4312 took 1.52s", "dial #:# took #s"},
      {"bad face at 0xc000ab, in 3fa9c1", "bad face at #, in #"},
      {"no /tmp/foster-a1B2c3/17/db", "no $TMPDIR/db"},
      {"not ok 1 - later # TODO\nnot ok 2 # skip\nend", "end"},
      {"ERROR in the set-up\nFAILED to connect", "FAILED to connect"},
  };
  for (const auto& [output, message] : cases)
    EXPECT_EQ(MessageOf(output), message);
}

TEST(Messages, OnlyGoHasSubtestsThatHideTheirParent) {
  EXPECT_EQ(MessageOf("not ok 1 - GET /users\nnot ok 2 - GET /users/1\n"),
            "GET /users, GET /users/1");
  EXPECT_EQ(MessageOf("--- FAIL: T (0s)\n--- FAIL: T/a (0s)\n"), "T/a");
}

TEST(Messages, NameUnittestsOfOlderPythonsToo) {
  EXPECT_EQ(MessageOf(std::string(70, '=') + "\nFAIL: test_a (m.C)\nend"),
            "m.C.test_a");
}

TEST(Messages, BlameNoPytestThatHasEnded) {
  for (const char* output :
       {"t.py::a PASSED [ 50%]\n", "t.py::a output\nmore outputPASSED\n",
        "t.py::a[x y] SKIPPED (why) [100%]\n",
        "t.py::a\n[gw0] [ 50%] PASSED t.py::a\n",
        "t.py::a\n  a warning\n-- Docs: url\n"}) {
    EXPECT_EQ(MessageOf(absl::StrCat(output, "end")), "end") << output;
  }
}

TEST(Messages, DoNotDependOnTheOrderOfTheTestsAndAreBounded) {
  std::string forward;
  std::string backward;
  for (int test = 1000; test < 2000; ++test) {
    absl::StrAppend(&forward, "--- FAIL: T", test, " (0.00s)\n");
    absl::StrAppend(&backward, "--- FAIL: T", 2999 - test, " (0.00s)\n");
  }
  EXPECT_EQ(SymptomsOf(forward).size(), FailedTests::kMostNames);
  EXPECT_EQ(MessageOf(backward), MessageOf(forward));
  EXPECT_EQ(MessageOf(std::string(1 << 20, 'x')).size(),
            FailedTests::kLongestName);
}

TEST(Messages, ListIsBoundedAndFindsACommonOneThatComesLate) {
  Tally tally({});
  for (int run = 1; run <= 2000; ++run) {
    const bool common = run > 1000 && run % 5 == 0;
    tally.Add({.number = run,
               .result = Result::kFail,
               .symptoms = {{common ? "common" : absl::StrCat("only ", run)}}});
  }
  ASSERT_EQ(tally.groups().size(), 1);
  const Tally::Group& group = tally.groups()[0];
  EXPECT_EQ(group.count, 2000);
  EXPECT_EQ(group.messages.size(), Tally::kMostMessages);
  EXPECT_EQ(group.messages[0].text(), "common");
  EXPECT_EQ(group.messages[0].count, 200);
}

TEST(Pauses, AreLogUniformFromATenthToAHundredMilliseconds) {
  int by_decade[3] = {};
  for (int index = 0; index < 3000; ++index) {
    const absl::Duration length = DrawPause({.seed = 1}, 1, index).length;
    ASSERT_GE(length, absl::Microseconds(100));
    ASSERT_LE(length, absl::Milliseconds(100));
    ++by_decade[length < absl::Milliseconds(1)    ? 0
                : length < absl::Milliseconds(10) ? 1
                                                  : 2];
  }
  for (const int count : by_decade) EXPECT_NEAR(count, 1000, 100);
}

}  // namespace
}  // namespace foster
