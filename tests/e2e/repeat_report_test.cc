// What `foster repeat` tells and keeps of a bad run.
#include <sys/mount.h>
#include <sys/stat.h>

#include <filesystem>

#include "tests/e2e/repeating.h"

namespace foster {
namespace {

TEST_F(Repeating, MessagesSplitAGroupAndTheCommonestIsTheExample) {
  const Json::Value report =
      Repeat("-n 6 -j 2",
             "case $FOSTER_RUN in 1) echo rare;; 2) ;; 3) exit;; "
             "*) echo $$ at 0x7f$RANDOM lost $TMPDIR/db >&2;; esac; false",
             1);
  ASSERT_EQ(report["groups"].size(), 1);
  EXPECT_EQ(report["groups"][0]["count"], 5);
  EXPECT_EQ(report["groups"][0]["messages"], ReadJson(R"([
    {"message": "# at # lost $TMPDIR/db", "count": 3, "run": 4, "lines": ""},
    {"message": "rare", "count": 1, "run": 1, "lines": ""},
    {"message": "", "count": 1, "run": 2, "lines": ""}])"));
  EXPECT_THAT(text_, HasSubstr("  3 x # at # lost $TMPDIR/db (run 4)\n"
                               "  1 x rare (run 1)\n"
                               "  1 x (no output) (run 2)\n"
                               "  For example, run 4:"));
}

TEST_F(Repeating, OutputStaysText) {
  const Json::Value report =
      Repeat("-n 1", R"(printf -- '--- FAIL: a\e]0;b\a"\377\0c\n'; false)", 1);
  EXPECT_THAT(report["groups"][0]["messages"][0]["message"].asString(),
              testing::MatchesRegex("a[ -~]+c"));
  EXPECT_THAT(text_, testing::MatchesRegex("[ -~\n]+"));
}

TEST_F(Repeating, TestIsNamedFromThePartOfTheOutputThatIsNotKept) {
  for (const char* flags : {"-n 1", "-n 1 --pty"}) {
    const Json::Value report = Repeat(
        flags, "seq 100000; echo not ok 1 - middle; seq 200000; false", 1);
    EXPECT_EQ(report["groups"][0]["messages"][0]["message"], "middle");
  }
}

TEST_F(Repeating, TimesAreThoseOfPassingRuns) {
  Repeat("-n 4 -j 4", "case $FOSTER_RUN in 1) sleep 1;; 2) false;; esac", 1);
  EXPECT_THAT(text_, testing::ContainsRegex("A passing run: median [0-9.]+ms, "
                                            "longest [0-9.]+s\\."));
  Repeat("-n 1", "false", 1);
  EXPECT_THAT(text_, Not(HasSubstr("A passing run")));
}

TEST_F(Repeating, KeepSavesTheFilesOfBadRunsAndFollowsNoLink) {
  home_.Write("precious", "kept");
  // One is on the runs' own filesystem, and the other is not.
  for (const std::string keep : {"near", "far"}) {
    SCOPED_TRACE(keep);
    mkdir((home_ / keep).c_str(), 0755);
    options_.before_exec = [] { mount("far", "far", "", MS_BIND, nullptr); };
    Repeat(
        "-n 3 --keep " + keep,
        "ln -s $PWD $TMPDIR/link; cd $TMPDIR; mkdir -p a/b c empty; "
        "echo deep > a/b/log; echo flat > c/log; mkfifo fifo; chmod 0 c; "
        "[ $FOSTER_RUN != 3 ] || { rm -rf $TMPDIR; ln -s $OLDPWD $TMPDIR; }; "
        "[ $FOSTER_RUN = 1 ]",
        1);
    const std::string files = home_ / keep + "/run-2/files/";
    chmod((files + "c").c_str(), 0700);
    EXPECT_EQ(Slurp(files + "a/b/log"), "deep\n");
    EXPECT_EQ(Slurp(files + "c/log"), "flat\n");
    EXPECT_TRUE(std::filesystem::is_directory(files + "empty"));
    EXPECT_EQ(std::filesystem::read_symlink(files + "link"), home_.path());
    EXPECT_THAT(ListDirectory(Open(home_ / keep, O_RDONLY)),
                testing::UnorderedElementsAre("run-2", "run-3"));
    EXPECT_EQ(Slurp(home_ / "precious"), "kept");
  }
}

TEST_F(Repeating, HangGetsItsLadderOnlyIfAStopSettingWasGiven) {
  // The timeout counts from the signal, which comes once the traps are set.
  const std::string flags =
      "-n 1 --keep kept --send URG --after-output up --timeout 1s ";
  const std::string script =
      "trap 'echo dump; exit 0' TERM HUP; echo up; sleep 600 & wait";
  EXPECT_EQ(Repeat(flags, script, 1)["hang"], 1);
  EXPECT_EQ(Slurp(home_ / "kept/run-1/output.txt"), "up\n");

  const Json::Value report = Repeat(flags + "--kill-signal HUP", script, 1);
  EXPECT_EQ(report["hang"], 1);
  EXPECT_EQ(report["groups"][0]["messages"][0]["message"], "up");
  EXPECT_THAT(Strings(report["groups"][0]["causes"]), Contains("sleeping"));
  EXPECT_THAT(Slurp(home_ / "kept/run-1.2/output.txt"), HasSubstr("dump\n"));
}

TEST_F(Repeating, SettingWithNoEffectGetsAWarning) {
  EXPECT_THAT(Complete("foster repeat -n 1 --seed 1 -- true").err(),
              HasSubstr("nothing is drawn"));
}

TEST_F(Repeating, FailuresAreCountedByTestAndTheExampleHasTheFailingLine) {
  const Json::Value group = Repeat(
      "-n 4",
      "fail() { echo \"--- FAIL: $1 (0s)\"; echo \"  a_test.go:$2: wrong\"; }; "
      "[ $FOSTER_RUN = 1 ] || fail TestOften 7; [ $FOSTER_RUN -gt 2 ] || fail "
      "TestSeldom 9; "
      "echo FAIL; seq 20; false",
      1)["groups"][0];
  EXPECT_EQ(group["count"], 4);
  EXPECT_THAT(text_,
              HasSubstr("  3 x TestOften (run 2)\n  2 x TestSeldom (run 1)\n"));
  EXPECT_THAT(group["example"].asString(),
              testing::EndsWith("> a_test.go:7: wrong\n"));
}

TEST_F(Repeating, CachedResultIsRefusedWithItsRemedy) {
  const Json::Value report =
      Repeat("", "echo '//a:b (cached) PASSED in 1s'", 125);
  EXPECT_EQ(report["pass"], 0);
  SKIP_UNLESS(HasProgram("make"), "make is not installed");
  home_.Write("Makefile", "test:\n\t@echo ran; touch test\n");
  EXPECT_THAT(Complete("foster repeat -n 2 make", 125).err(),
              HasSubstr("run 2 gave a cached result, which is no pass; make "
                        "the target .PHONY"));
  Complete("foster repeat -n 2 sh -c 'make && test -e test'");
  home_.Write("Makefile", ".PHONY: test\ntest:\n\t@echo ran\n");
  Complete("foster repeat -n 2 make");
}

}  // namespace
}  // namespace foster
