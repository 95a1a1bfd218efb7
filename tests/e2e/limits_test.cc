// RuntimeMaxSec, TimeoutStartSec, LingerSec and StopWithinSec.
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "absl/strings/str_cat.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_EVERY_WAY(Limits);
IN_BOTH_MODES(SeveralJobs);

absl::Duration Between(Sandbox& foster, const std::string& first,
                       const std::string& second) {
  return TimeOf(foster.AwaitEvent(second)) - TimeOf(foster.AwaitEvent(first));
}

TEST_P(Limits, RuntimeMaxCoversTheLinger) {
  Sandbox& foster =
      Start("--runtime-max 500ms --linger 1h -- sh -c 'sleep 99 & exit 0'");
  EXPECT_EQ(foster.Wait(), 124);
  EXPECT_LE(Between(foster, "start", "end"),
            absl::Milliseconds(500) + kLateness);
  EXPECT_THAT(foster.Processes(), IsEmpty());
}

TEST_P(Limits, RuntimeMaxCoversOutputThatAStalledReaderHoldsBack) {
  Sandbox& foster =
      Start("--pty --runtime-max 500ms -- head -c 70000 /dev/zero");
  foster.Stall(Sandbox::kOut);
  EXPECT_EQ(foster.Wait(), 124);
  // A reader may stall for a second during a stop.
  EXPECT_LE(Between(foster, "start", "end"),
            absl::Milliseconds(1500) + kLateness);
  EXPECT_THAT(foster.err(), HasSubstr("dropped"));
}

TEST_P(Limits, JobIsExplainedBeforeItsLimitSignalsIt) {
  Sandbox& foster = Start(
      "--runtime-max 1s --termination-log why -- sh -c 'sleep 600 | cat'");
  EXPECT_EQ(foster.Wait(), 124);
  EXPECT_THAT(
      Strings(ProcessNamed(foster.AwaitEvent("overdue"), "cat")["causes"]),
      ElementsAre("pipe-read"));
  EXPECT_GE(Between(foster, "overdue", "step"), absl::ZeroDuration());
  EXPECT_THAT(foster.err(), HasSubstr("pipe held open by sleep"));
  EXPECT_THAT(Slurp(home_ / "why"), HasSubstr("pipe held open by sleep"));
}

TEST_P(Limits, LeakThatKeepsChangingItsPidIsCounted) {
  Sandbox& foster = Launch(
      "foster --strict --linger 20ms --stop-ladder KILL -- victim fork [ hop "
      "]");
  EXPECT_EQ(foster.Wait(), 123);
  EXPECT_THAT(foster.err(), HasSubstr("leaked"));
}

TEST_P(Limits, LeakThatProcHidesIsCounted) {
  SKIP_UNLESS(IsRoot(), "hiding a process takes another user");
  chmod(home_.path().c_str(), 0777);
  options_.before_exec = [] { mount("proc", "/proc", "proc", 0, "hidepid=2"); };
  Sandbox& foster = Launch(
      "setpriv --reuid 77 --regid 88 --clear-groups foster --events fd:3 "
      "--strict --linger 20ms -- victim hide fork [ pause ]");
  EXPECT_EQ(foster.Wait(), 123);
  EXPECT_EQ(foster.AwaitEvent("end")["leaked"], 1);
}

TEST_P(Limits, VeryLongCommandLosesNoEvent) {
  std::string words;
  for (int i = 0; i < 12; ++i)
    absl::StrAppend(&words, " ", std::string(100'000, 'x'));
  // The reply to `list` has a limit of its own, so the keeper comes another
  // way.
  options_.environment.clear();
  // foster waits only briefly for a reader, so it starts once the test reads.
  Sandbox& foster = Launch(
      absl::StrCat("sh -c 'until [ -e go ]; do :; done; ",
                   GetParam().with_keeper ? "true & " : "",
                   "exec \"$@\"' - foster --events fd:3 -- true", words));
  home_.Write("go", "");
  EXPECT_EQ(foster.Wait(), 0);
  ExpectEachStartHasOneEnd(foster);
  EXPECT_THAT(foster.Events("dropped"), IsEmpty());
}

TEST_P(Limits, InheritedChildWithNoExitSignalIsReaped) {
  options_.before_exec = [] {
    if (syscall(SYS_clone, 0, 0, 0, 0, 0) != 0) return;
    while (access("go", F_OK) != 0) usleep(1000);
    _exit(7);
  };
  Sandbox& foster = Start("-- victim append go pause");
  EXPECT_EQ(foster.AwaitEvent("reap")["code"], 7);
  ExpectCleanStop(foster, 143);
}

TEST_P(SeveralJobs, TimeoutStartLimitsAOneshot) {
  home_.Write(
      "conf",
      "[Job setup]\nType=oneshot\nTimeoutStartSec=500ms\nExecStart=sleep "
      "600\n");
  Sandbox& foster = Start("--config conf -- echo started");
  EXPECT_EQ(foster.Wait(), 125);
  EXPECT_LE(Between(foster, "start", "end"),
            absl::Milliseconds(500) + kLateness);
  EXPECT_THAT(foster.err(), HasSubstr("TimeoutStartSec"));
  EXPECT_EQ(foster.AwaitEvent("overdue")["job"], "setup");
  EXPECT_EQ(foster.out(), "");
}

TEST_P(SeveralJobs, WorstCaseOfCheckHoldsWithStalledReaders) {
  std::string jobs;
  for (int job = 0; job < 6; ++job) {
    absl::StrAppend(
        &jobs, "[Job j", job,
        "]\nPTY=yes\nStopLadder=TERM:100ms\nExecStart=victim spew 9000000\n");
  }
  home_.Write("conf", jobs);
  const std::string flags = "--config conf --timeout-stop 100ms -- sleep 600";
  EXPECT_THAT(Complete("foster check " + flags).out(),
              HasSubstr("stop time: 700ms"));
  Sandbox& foster = Start(flags);
  foster.Stall(Sandbox::kOut);
  foster.AwaitEvent("ready", "main");
  ASSERT_TRUE(foster.AwaitState("victim", 'S', 6));
  ExpectCleanStop(foster, 143);
  EXPECT_LE(Between(foster, "signal", "exit"),
            absl::Milliseconds(700) + kLateness);
}

TEST_P(SeveralJobs, StopWithinIsOneBudgetForAll) {
  home_.Write("conf", R"(
    [Job polite]
    ExecStart=victim count TERM say up await say saved
    [Job stubborn]
    ExecStop=sleep 600
    ExecStart=victim name stubborn ignore TERM say up pause
  )");
  const std::string flags = "--config conf --stop-within 3s -- " + kDeaf;
  EXPECT_THAT(Complete("foster check " + flags).out(),
              testing::AllOf(HasSubstr("stop time: 3s"),
                             HasSubstr("KillSignal by 2.25s")));
  Sandbox& foster = Start(flags);
  ASSERT_TRUE(foster.AwaitOut("up", 3));
  ExpectCleanStop(foster, 137);
  EXPECT_THAT(foster.out(), HasSubstr("saved"));
  const Json::Value polite = foster.AwaitEvent("end", "polite");
  EXPECT_EQ(polite["outcome"], "stopped");
  EXPECT_GE(TimeOf(polite) - TimeOf(foster.AwaitEvent("signal")),
            absl::Seconds(2));
  EXPECT_EQ(foster.AwaitEvent("end", "stubborn")["outcome"], "killed");
  EXPECT_LE(Between(foster, "signal", "exit"), absl::Seconds(3) + kLateness);
  EXPECT_THAT(foster.err(),
              HasSubstr("--stop-within (StopWithinSec) gives more time"));
  EXPECT_THAT(foster.err(),
              testing::ContainsRegex("stubborn.[0-9]+. [^\n]*ignores TERM"));
}

TEST_P(Limits, StopWithinCutsTheDefaultTimeoutShort) {
  Sandbox& foster = Start("--stop-within 300ms -- " + kDeaf);
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 137);
  ExpectKillAfter(foster, absl::Milliseconds(300));
}

}  // namespace
}  // namespace foster
