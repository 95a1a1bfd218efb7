// `foster repeat` around real test runners. cargo is too large to install, so
// only its recorded output is tested, in tests/unit.
#include "absl/strings/str_cat.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

class Runners : public FosterTest {
 protected:
  Runners() { options_.environment = {"TMPDIR=" + home_.path()}; }

  void Copy(const std::string& folder) {
    Build(absl::StrCat("cp -r " SOURCE_DIRECTORY "/", folder, "/. ."));
  }

  void Build(const std::string& command) {
    const ShellResult built =
        Shell(absl::StrCat("cd ", home_.path(), " && ", command));
    ASSERT_EQ(built.status, 0) << built.output;
  }

  Json::Value Repeat(const std::string& arguments, int code) {
    Sandbox& foster = Launch("foster repeat --json report " + arguments);
    foster.set_patience(absl::Minutes(2));
    EXPECT_EQ(foster.Wait(), code);
    return ReadJson(Slurp(home_ / "report"));
  }

  // In each suite, one test fails in run 1 and another in runs 2 and 3.
  void ExpectToldApart(const std::string& command, const std::string& common,
                       const std::string& rare) {
    const Json::Value groups = Repeat("-n 3 -- " + command, 1)["groups"];
    ASSERT_EQ(groups.size(), 1);
    const Json::Value& messages = groups[0]["messages"];
    ASSERT_EQ(messages.size(), 2);
    EXPECT_THAT(messages[0]["message"].asString(), testing::EndsWith(common));
    EXPECT_EQ(messages[0]["count"], 2);
    EXPECT_THAT(messages[1]["message"].asString(), testing::EndsWith(rare));
    EXPECT_EQ(messages[1]["run"], 1);
  }
};

TEST_F(Runners, Go) {
  SKIP_UNLESS(HasProgram("go"), "go is not installed");
  Copy("tests/fixtures/suites");
  Build("rm googletest.cpp && go test -vet=off -c");
  ExpectToldApart("./flaky.test", "TestCommon", "TestRare/when_empty");
}

TEST_F(Runners, GoogleTest) {
  Copy("tests/fixtures/suites");
  Build("c++ -o suite googletest.cpp -lgtest_main -lgtest");
  ExpectToldApart("./suite", "Queue.Common", "All/Sizes.Rare/0");
}

TEST_F(Runners, Pytest) {
  SKIP_UNLESS(HasProgram("pytest-3"), "pytest is not installed");
  Copy("tests/fixtures/suites");
  ExpectToldApart("pytest-3", "::test_common", "::test_rare[a - b]");
}

TEST_F(Runners, Node) {
  SKIP_UNLESS(HasProgram("node"), "node is not installed");
  Copy("tests/fixtures/suites");
  ExpectToldApart("node --test", "is common", "queue > is rare");
}

// Go's own time limit is a timer, without which it would notice the deadlock.
TEST_F(Runners, GoHangGivesItsRateItsCauseAndAGoroutineDump) {
  SKIP_UNLESS(HasProgram("go"), "go is not installed");
  Copy("tests/fixtures/suites");
  Build("rm googletest.cpp && go test -vet=off -c");
  const Json::Value report = Repeat(
      "-n 6 --timeout 3s --kill-signal QUIT --keep kept -- ./flaky.test "
      "-test.timeout 10m -test.run Steady|Drain",
      1);
  EXPECT_EQ(report["hang"], 1);
  EXPECT_EQ(report["pass"], 5);
  const Json::Value& group = report["groups"][0];
  EXPECT_THAT(Strings(group["causes"]),
              Contains(testing::AnyOf("threads", "watching")));
  EXPECT_EQ(group["messages"][0]["message"], "TestDrain");
  EXPECT_THAT(Slurp(home_ / "kept/run-6/output.txt"),
              testing::ContainsRegex("goroutine .*chan receive.*TestDrain"));
}

TEST_F(Runners, ExampleOfTheManualFlakesUntilItIsFixed) {
  SKIP_UNLESS(HasProgram("go") && HasProgram("patch"), "it needs go and patch");
  Copy("docs/examples/queue");
  Build("go test -vet=off -c");
  const Json::Value flaky =
      Repeat("-n 1000 --until-failure -- ./queue.test -test.run Names", 1);
  EXPECT_EQ(flaky["groups"][0]["messages"][0]["message"], "TestNames");
  Build("patch < fix.patch && go test -vet=off -c");
  EXPECT_EQ(Repeat("-- ./queue.test", 0)["pass"], 100);
}

}  // namespace
}  // namespace foster
