// `foster repeat` around real test runners. cargo is too large to install, and
// Debian's jest conflicts with other builds of node, so only their recorded
// output is tested, in tests/unit.
#include "absl/strings/str_cat.h"
#include "tests/support/foster_test.h"
#include "tests/support/manual.h"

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

// Only the first run would pass, and Go would replay that.
TEST_F(Runners, GoTestRunsEachTimeWithTheUsersOwnFlagsOrIsRefused) {
  SKIP_UNLESS(HasProgram("go") && HasProgram("make"), "it needs go and make");
  home_.Write("go.mod", "module once\n");
  home_.Write("once.go", "package once\n");
  home_.Write("once_test.go", R"(//go:build mine
package once
import ("syscall"; "testing")
func TestOnce(t *testing.T) {
  if syscall.Mkdir("../ran", 0777) != nil { t.Fatal("again") }
})");
  home_.Write("Makefile",
              "test:\n\tgo build $(GOFLAGS)\n\tgo test -vet=off ./...\n");
  home_.Write("go.env", "GOFLAGS=-tags=mine\n");
  Build("mkdir src && mv go.mod *.go Makefile src");
  const std::string flags =
      "-n 3 --workdir src --env GOCACHE=" BUILD_DIRECTORY "/go-cache ";
  for (const std::string& how :
       {"--env GOENV=" + home_ / "go.env" + " make",
        std::string("--env GOFLAGS=-tags=mine go test -vet=off ./...")}) {
    const Json::Value report = Repeat(flags + how, 1);
    EXPECT_EQ(report["fail"], 2) << how;
    EXPECT_THAT(report["groups"][0]["example"].asString(),
                HasSubstr("once_test.go:5: again"));
    Build("rmdir ran");
  }
  EXPECT_LE(Repeat(flags + "env GOFLAGS=-tags=mine go test -vet=off ./...",
                   125)["pass"]
                .asInt(),
            1);
}

TEST_F(Runners, HungXdistRunIsNamedByItsStuckTestAndKeepsItsStack) {
  SKIP_UNLESS(Shell("/usr/bin/python3 -c 'import xdist'").status == 0,
              "pytest-xdist is not installed");
  home_.Write("test_all.py", R"(import time
def test_stuck():
    time.sleep(600)
def test_quick(): pass
)");
  const Json::Value group =
      Repeat("-n 1 --timeout 15s --keep kept -- pytest-3 -n 2", 1)["groups"][0];
  EXPECT_EQ(group["messages"][0]["message"], "test_all.py::test_stuck");
  EXPECT_THAT(Slurp(home_ / "kept/run-1/output.txt"),
              HasSubstr("line 3 in test_stuck"));
}

TEST_F(Runners, HungJvmsStacksAreKeptWithTheRun) {
  SKIP_UNLESS(HasProgram("javac"), "there is no JDK");
  home_.Write("Stuck.java", R"(class Stuck {
  public static void main(String[] words) throws Exception {
    Thread.currentThread().join();
  }
})");
  Build("javac Stuck.java");
  Repeat("-n 1 --timeout 5s --keep kept -- java Stuck", 1);
  EXPECT_THAT(Slurp(home_ / "kept/run-1/stop.txt"), HasSubstr("Stuck.java:3"));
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
      "-n 6 --timeout 3s --keep kept -- ./flaky.test "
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

TEST_F(Runners, Unittest) {
  SKIP_UNLESS(HasProgram("python3"), "python3 is not installed");
  home_.Write("test_queue.py", R"(import os, unittest
class Queue(unittest.TestCase):
    def test_common(self):
        """A docstring is printed below the name."""
        self.assertNotIn(os.environ["FOSTER_RUN"], "23")
    def test_rare(self):
        1 / (int(os.environ["FOSTER_RUN"]) - 1)
)");
  ExpectToldApart("python3 -m unittest", "test_queue.Queue.test_common",
                  "test_queue.Queue.test_rare");
}

TEST_F(Runners, GoJsonNamesFailuresAndATimeOut) {
  SKIP_UNLESS(HasProgram("go"), "go is not installed");
  Copy("tests/fixtures/suites");
  Build(
      "rm googletest.cpp && go test -vet=off -c && cp $(go tool -n test2json) "
      ".");
  const std::string suite = "./test2json -t ./flaky.test -test.v";
  ExpectToldApart(suite, "TestCommon", "TestRare/when_empty");
  // Go's own time limit gives a dump of goroutines, and repeat's gives none.
  const std::string hang = "-n 1 --env FOSTER_RUN=6 ";
  for (const std::string& command :
       {absl::StrCat(hang, suite, " -test.timeout 2s"),
        absl::StrCat(hang, "--send URG --after-output TestDrain --timeout 3s ",
                     suite, " -test.timeout 1h")}) {
    EXPECT_EQ(Repeat(command, 1)["groups"][0]["messages"][0]["message"],
              "TestDrain");
  }
}

TEST_F(Runners, VerbosePytestNamesTheTestThatIsStuck) {
  SKIP_UNLESS(HasProgram("pytest-3"), "pytest is not installed");
  home_.Write("test_queue.py", R"(import os
def test_steady(): pass
def test_stuck(): os.system("victim pause")
)");
  Sandbox& foster = Launch("foster repeat --json report -- pytest-3 -v");
  foster.set_patience(absl::Minutes(2));
  ASSERT_TRUE(foster.AwaitState("victim", 'S'));
  EXPECT_EQ(foster.Stop(), 128 + SIGTERM);
  const Json::Value groups = ReadJson(Slurp(home_ / "report"))["groups"];
  EXPECT_EQ(groups[0]["messages"][0]["message"], "test_queue.py::test_stuck");
}

TEST_F(Runners, LogGetsALineOfProgressAfterThirtySeconds) {
  Sandbox& foster = Launch(
      "foster repeat -n 3 --timeout 1h -- sh -c '[ $FOSTER_RUN = 1 ] || sleep "
      "600'");
  foster.set_patience(absl::Minutes(2));
  ASSERT_TRUE(foster.AwaitErr("1 pass\n"));
  EXPECT_THAT(foster.err(),
              testing::MatchesRegex("foster: 1/3 runs, 3[0-9]s: 0 hang, 0 "
                                    "fail, 0 leak, 1 pass\n"));
}

TEST_F(Runners, RecipeForCiExplainsAHangAndACancel) {
  const std::string recipe =
      CodeBlock("docs/flakes.md", "Explain a hang in CI", "sh");
  home_.Write("test.sh",
              "#!/bin/sh\nvictim name stuck say up pause | cat >&2\n");
  Build("chmod +x test.sh");
  home_.Write("late", Replaced(recipe, "25m", "3s"));
  EXPECT_THAT(Complete("sh late", 124).err(), HasSubstr("stuck["));
  home_.Write("cancelled", recipe);
  for (const int signal : {SIGINT, SIGTERM}) {
    Sandbox& job = Launch("sh cancelled");
    ASSERT_TRUE(job.AwaitErr("up"));
    job.Signal(signal);
    EXPECT_EQ(job.Wait(), 128 + SIGTERM);
    EXPECT_THAT(job.err(), HasSubstr("stuck["));
    EXPECT_THAT(job.Processes(), IsEmpty());
  }
}

}  // namespace
}  // namespace foster
