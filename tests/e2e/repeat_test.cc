// `foster repeat`, on fixtures whose result follows from FOSTER_RUN.
#include <fcntl.h>

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "reaper/os/files.h"
#include "tests/e2e/repeating.h"

namespace foster {
namespace {

// No run here hangs: beside one that must, the others would race the timeout.
TEST_F(Repeating, TallyAndIntervalMatchKnownValues) {
  const Json::Value report = Repeat("-n 20 -j 4 --linger 10ms --keep kept",
                                    "echo run $FOSTER_RUN; case $FOSTER_RUN in "
                                    "3|4|5|7|15) exit 3;; 9) kill -ABRT $$;; "
                                    "11) setsid sleep 600 & ;; esac",
                                    1);
  EXPECT_EQ(report["runs"], 20);
  EXPECT_EQ(report["hang"], 0);
  EXPECT_EQ(report["fail"], 6);
  EXPECT_EQ(report["leak"], 1);
  EXPECT_EQ(report["pass"], 13);
  EXPECT_NEAR(report["interval"][0].asDouble(), 0.1812, 1e-4);
  EXPECT_NEAR(report["interval"][1].asDouble(), 0.5671, 1e-4);
  const Json::Value& groups = report["groups"];
  ASSERT_EQ(groups.size(), 3);
  EXPECT_EQ(groups[0]["count"], 5);
  EXPECT_THAT(Strings(groups[0]["causes"]), ElementsAre("exit-3"));
  EXPECT_THAT(Strings(groups[1]["causes"]), ElementsAre("signal-ABRT"));
  EXPECT_EQ(groups[2]["result"], "leak");
  EXPECT_THAT(ListDirectory(Open(home_ / "kept", O_RDONLY)), SizeIs(7));
  EXPECT_EQ(Slurp(home_ / "kept/run-15/output.txt"), "run 15\n");
}

TEST_F(Repeating, NoFailureSaysWhatRateIsStillPossible) {
  EXPECT_EQ(Repeat("", "true", 0)["pass"], 100);
  EXPECT_THAT(text_, HasSubstr("up to 3.7%"));
}

TEST_F(Repeating, SignalGoesOutOnceAfterItsTrigger) {
  const std::string script =
      "sleep 0.02; case $FOSTER_RUN in 1) trap 'exit 0' INT;; 2) trap 'exit "
      "130' INT;; 3) trap 'exit 1' INT;; "
      "5) exit 0;; esac; mkfifo $TMPDIR/f; exec 5<> $TMPDIR/f; printf rea; "
      "sleep 0.01; echo dy; : > $TMPDIR/up; "
      "while :; do read -t 0.01 <&5; done";
  for (const char* trigger : {"--after-file up", "--after-output ready"}) {
    const Json::Value report =
        Repeat(absl::StrCat("-n 5 --send INT ", trigger), script, 1);
    EXPECT_EQ(report["pass"], 3);
    EXPECT_THAT(Strings(report["groups"][0]["causes"]), ElementsAre("exit-1"));
    EXPECT_THAT(Strings(report["groups"][1]["causes"]),
                ElementsAre("not-sent"));
    EXPECT_THAT(text_, HasSubstr("median"));
  }
}

TEST_F(Repeating, TriggerThatNeverComesIsAFailureAndNoHang) {
  const Json::Value report = Repeat(
      "-n 1 --send INT --after-file never --timeout 50ms", "sleep 600", 1);
  EXPECT_EQ(report["fail"], 1);
  EXPECT_THAT(Strings(report["groups"][0]["causes"]), ElementsAre("not-sent"));
}

TEST_F(Repeating, HangsAreCountedKilledAndKept) {
  const Json::Value report =
      Repeat("-n 3 --timeout 50ms --keep kept", "sleep 600 | cat", 1);
  EXPECT_EQ(report["hang"], 3);
  EXPECT_THAT(Slurp(home_ / "kept/run-2/explanation.txt"),
              testing::ContainsRegex(": hang .*\\[[0-9]+\\]"));
}

TEST_F(Repeating, HangIsExplainedBeforeItIsTouched) {
  const Json::Value report =
      Repeat("-n 1 --send TERM --after-output up --timeout 2s",
             "trap 'sleep 300' TERM; victim say up pause; :", 1);
  EXPECT_EQ(report["hang"], 1);
  EXPECT_THAT(Strings(report["groups"][0]["causes"]), Contains("after-signal"));
}

TEST_F(Repeating, HangupClosesTheRunsTerminal) {
  EXPECT_EQ(Repeat("-n 3 --pty --send hangup --after-output up",
                   "exec victim say up pause", 0)["pass"],
            3);
}

TEST_F(Repeating, SeedRepeatsTheDelaysAndTheRetryCommandWorks) {
  const auto plot = [this](int seed) {
    Repeat(
        absl::StrCat(
            "-n 20 -j 2 --send USR1 --after-output up --delay 1ms..9ms --seed ",
            seed),
        "exec victim count USR1 say up await exit $((FOSTER_RUN % 4 == 3))", 1);
    return text_.substr(text_.find("by delay"));
  };
  EXPECT_NE(plot(8), plot(7));
  EXPECT_EQ(plot(7), plot(7));
  const std::string retry = text_.substr(text_.rfind("foster repeat"));
  EXPECT_THAT(Complete("sh -c " + QuoteWord(retry), 1).out(),
              HasSubstr("x fail: exit-1"));
}

TEST_F(Repeating, OtherEnds) {
  EXPECT_EQ(Repeat("--until-failure", "[ $FOSTER_RUN != 120 ]", 1)["runs"],
            120);
  EXPECT_LE(Repeat("--for 100ms", "sleep 0.05", 0)["runs"].asInt(), 2);
}

TEST_F(Repeating, ParallelRunsOverlapAndArePinned) {
  // Each run ends only once all three have begun.
  Repeat("-n 3 -j 3 --cpus 1",
         "[ $(nproc) = 1 ] || exit 1; touch r$FOSTER_RUN; until [ -e r1 -a -e "
         "r2 -a -e r3 ]; do sleep 0.01; done",
         0);
}

TEST_F(Repeating, RunDirectoryIsFreshAndRemovedWithoutFollowingLinks) {
  home_.Write("precious", "kept");
  Repeat("-n 3",
         "set -e; [ $TMPDIR = $FOSTER_RUN_DIR -a -z \"$(ls -A $TMPDIR)\" ]; ln "
         "-s $PWD $TMPDIR/link; cd $TMPDIR; "
         "mkdir -p $(printf 'd/%.0s' {1..1500}) locked/in; chmod 0 locked",
         0);
  EXPECT_EQ(Slurp(home_ / "precious"), "kept");
}

TEST_F(Repeating, HugeOutputKeepsBothEndsAndEarlierEvidenceStays) {
  Repeat("-n 1 --keep kept",
         "echo first; head -c 30000000 /dev/zero; echo; echo last; false", 1);
  Repeat("-n 1 --keep kept", "echo again; false", 1);
  const std::string output = Slurp(home_ / "kept/run-1/output.txt");
  EXPECT_LT(output.size(), 1 << 20);
  EXPECT_TRUE(output.starts_with("first\n") && output.ends_with("\nlast\n"));
  EXPECT_EQ(Slurp(home_ / "kept/run-1.2/output.txt"), "again\n");
}

TEST_F(Repeating, CtrlCReportsTheFinishedRunsAndLeavesNothing) {
  options_.terminal = true;
  Sandbox& foster = Launch(
      Command("-j 2 --load 1",
              "[ $FOSTER_RUN -le 3 ] || exec victim daemon [ pause ] pause"));
  ASSERT_TRUE(foster.AwaitOut("3/100 runs") &&
              foster.AwaitState("victim", 'S', 4));
  foster.Type("\x03");
  EXPECT_EQ(foster.Wait(), 130);
  EXPECT_THAT(foster.Processes(), IsEmpty());
  EXPECT_EQ(ReadJson(Slurp(home_ / "report"))["pass"], 3);
}

TEST_F(Repeating, KillOfRepeatsWholeGroupLeavesNoRunAndNoLoad) {
  for (const int whole_group : {1, -1}) {
    Sandbox& foster =
        Launch(Command("-j 2 --load 2 --timeout-stop 50ms",
                       "exec victim ignore TERM daemon [ pause ] pause"));
    ASSERT_TRUE(foster.AwaitState("victim", 'S', 4) &&
                foster.AwaitState("foster-load", 'R', 2));
    kill(whole_group * foster.pid(), SIGKILL);
    EXPECT_TRUE(foster.Await([&] { return foster.Processes().empty(); }));
  }
}

TEST_F(Repeating, MistakesAreNotFlakes) {
  EXPECT_THAT(Complete("foster repeat -- no-such", 127).err(),
              HasSubstr("not found"));
  for (const char* flags :
       {"-n 0", "--delay 1ms", "--send hangup", "--send INT --delay 5..2",
        "--cpus 1000", "--json /no/such/report", "--keep /proc/no",
        "--send INT --after-file a/b"}) {
    EXPECT_EQ(
        Complete(absl::StrCat("foster repeat ", flags, " -- touch ran"), 125)
            .out(),
        "");
  }
  EXPECT_NE(access((home_ / "ran").c_str(), F_OK), 0);
}

TEST_F(Repeating, RunDirectoryWorksForATestThatDropsPrivileges) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  Repeat("-n 2",
         "set -e; d=$(mktemp -d); chown 65534 $d; as='setpriv --reuid 65534'; "
         "$as touch $d/x; $as mktemp; "
         // Only one who is told the directory's path can find it.
         "$as ls $TMPDIR/.. && exit 1; $as ls $TMPDIR/../.. && exit 1; true",
         0);
}

}  // namespace
}  // namespace foster
