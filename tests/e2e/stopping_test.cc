// How a stop reaches a job's processes, escalates and ends.
#include <sys/wait.h>

#include "absl/strings/str_cat.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_EVERY_WAY(Stopping);

TEST_P(Stopping, ChildOfAShellFinishesItsCleanupAfterOneTerm) {
  Sandbox& foster = Start("-- sh -c '" + kSlow + "; echo after'");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 143);
  EXPECT_EQ(foster.out(), "up\nslow got 1\n");
  EXPECT_EQ(foster.err(), "");
}

TEST_P(Stopping, DaemonInItsOwnSessionGetsTermAndFinishes) {
  Sandbox& foster = Start("-- sh -c 'setsid -f " + kSlow + "; exec sleep 30'");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 143);
  EXPECT_EQ(foster.out(), "up\nslow got 1\n");
}

TEST_P(Stopping, DeafProcessIsKilledAtTheDeadlineWithTheReason) {
  Sandbox& foster = Start("-q --timeout-stop 300ms -- " + kDeaf);
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 137);
  const Json::Value end = foster.AwaitEvent("end");
  EXPECT_EQ(end["outcome"], "killed");
  EXPECT_EQ(end["step"], "KILL");
  EXPECT_EQ(end["empty"], true);
  EXPECT_GE(end["stop_ms"].asInt(), 300);
  ExpectKillAfter(foster, absl::Milliseconds(300));
  EXPECT_THAT(
      Strings(ProcessNamed(foster.AwaitEvent("stuck"), "deaf")["causes"]),
      Contains("ignored"));
  EXPECT_THAT(foster.err(), HasSubstr("ignores TERM"));
  EXPECT_THAT(foster.err(), HasSubstr("TimeoutStopSec"));
}

TEST_P(Stopping, StoppedChildIsContinuedAndHandlesTerm) {
  Sandbox& foster =
      Start("-- victim count TERM raise STOP await report it exit 7");
  ASSERT_TRUE(foster.AwaitState("victim", 'T'));
  ExpectCleanStop(foster, 7);
  EXPECT_EQ(foster.out(), "it got 1\n");
}

TEST_P(Stopping, LeaderModeLeavesTheWorkerToItsMaster) {
  Sandbox& foster = Start(
      "--kill-mode leader -- sh -c 'victim count TERM count USR1 say up await "
      "sleep 50 report worker &"
      " trap \"kill -USR1 $!; wait; exit 0\" TERM; echo up; wait'");
  ASSERT_TRUE(foster.AwaitOut("up", 2));
  ExpectCleanStop(foster, 0);
  EXPECT_THAT(foster.out(), HasSubstr("worker got 1"));
}

TEST_P(Stopping, LongLingerDoesNotKeepTheSignalFromWhatTheLeaderLeft) {
  Sandbox& foster =
      Start("-c --linger 8s --stop-within 3s -- sh -c '" + kSlow + "; :'");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 143);
  EXPECT_EQ(foster.out(), "up\nslow got 1\n");
}

// Real-time signals queue, so a second one cannot hide behind the first.
TEST_P(Stopping, EachProcessOfATangledTreeIsSignalledOnce) {
  const auto member = [](const std::string& name) {
    return " say up await sleep 250 report " + name + " ";
  };
  Sandbox& foster = Start(absl::StrCat(
      "-g --kill-signal RTMIN+1 -- victim count RTMIN+1 fork [",
      member("grouped"), "] fork [ setpgid", member("regrouped"),
      "] daemon [ fork [", member("worker"), "]", member("daemon"),
      "] fork [ say up await setsid sleep 250 report defector ] say up await"));
  ASSERT_TRUE(foster.AwaitOut("up", 6));
  ExpectCleanStop(foster, 0);
  for (const char* name :
       {"\ngrouped", "regrouped", "worker", "daemon", "defector"}) {
    EXPECT_THAT(foster.out(), HasSubstr(absl::StrCat(name, " got 1\n")));
  }
}

// Of most processes in a crowd, foster notes no more than the group.
TEST_P(Stopping, EachProcessOfACrowdIsSignalledOnceWhereverItGoes) {
  constexpr int kPairs = 12;
  std::string script = "-g --kill-signal RTMIN+1 -- victim count RTMIN+1";
  Words reports;
  for (int pair = 0; pair < kPairs; ++pair) {
    absl::StrAppend(&script, " fork [ say up await sleep 250 report stayed",
                    pair, " ] fork [ say up await setsid sleep 250 report left",
                    pair, " ]");
    reports.push_back(absl::StrCat("stayed", pair, " got 1\n"));
    reports.push_back(absl::StrCat("left", pair, " got 1\n"));
  }
  Sandbox& foster = Start(script + " say up await");
  ASSERT_TRUE(foster.AwaitOut("up", 2 * kPairs + 1));
  ExpectCleanStop(foster, 0);
  for (const std::string& report : reports)
    EXPECT_THAT(foster.out(), HasSubstr(report));
}

// The leader lives on, so no SIGCHLD tells foster of the adoption.
TEST_P(Stopping, ChildThatIsAdoptedDuringTheStopGetsTheSignalInTheLatePass) {
  Sandbox& foster = Start(
      "-g --timeout-stop 2s -- victim count TERM fork [ fork [ setsid say up "
      "await report late ] "
      "say up await ] await pause");
  ASSERT_TRUE(foster.AwaitOut("up", 2));
  foster.Signal(SIGTERM);
  EXPECT_TRUE(foster.AwaitOut("late got 1"));
}

TEST_P(Stopping, KillReachesAProcessThatKeepsChangingItsPid) {
  Sandbox& foster = Launch(
      "foster --timeout-stop 50ms -- victim ignore TERM fork [ say up hop ] "
      "pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 137);
  EXPECT_THAT(foster.err(), Not(HasSubstr("leaving it behind")));
}

TEST_P(Stopping, LadderTakesItsStepsInOrder) {
  Sandbox& foster = Start(
      "--stop-ladder exec,wait:10ms,USR1:10ms,USR2:10ms --exec-stop 'echo main "
      "is ${MAINPID}' -- "
      "victim ignore USR1 ignore USR2 say up pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 137);
  EXPECT_THAT(StepsTaken(foster),
              ElementsAre("exec", "wait", "USR1", "USR2", "KILL"));
  EXPECT_LE(
      TimeOf(foster.Events("step").back()) - TimeOf(foster.Events("step")[1]),
      absl::Milliseconds(30) + kLateness);
  EXPECT_THAT(foster.out(),
              HasSubstr("main is " +
                        foster.AwaitEvent("start")["pid"].asString() + "\n"));
}

TEST_P(Stopping, ExecStopThatHangsOrIsMissingDoesNotHoldTheLadder) {
  for (const std::string command : {"sleep 600", "no-such-command"}) {
    Sandbox& foster = Start("--stop-ladder exec:100ms,TERM --exec-stop '" +
                            command + "' -- victim say up pause");
    ASSERT_TRUE(foster.AwaitOut("up"));
    ExpectCleanStop(foster, 143);
    EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "stopped");
  }
}

TEST_P(Stopping, StopDelayComesFirstAndLaterSignalsAreForwarded) {
  Sandbox& foster =
      Start("--stop-delay 1h -- victim count INT say up await exit 4");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGTERM);
  foster.AwaitEvent("step");
  foster.Signal(SIGINT);
  EXPECT_EQ(foster.Wait(), 4);
  EXPECT_THAT(StepsTaken(foster), ElementsAre("wait"));
  EXPECT_EQ(foster.Events("signal")[1]["action"], "forward");
}

TEST_P(Stopping, WrapperThatDiesOfAForwardedSignalBeginsAStop) {
  Sandbox& foster = Start(
      "-g --linger 0 -- victim daemon [ count QUIT count TERM say up await "
      "sleep "
      "200 report daemon ] "
      "fork [ count QUIT count TERM say up await sleep 600 report server ] "
      "pause");
  ASSERT_TRUE(foster.AwaitOut("up", 2));
  foster.Signal(SIGQUIT);
  EXPECT_EQ(foster.Wait(), 131);
  EXPECT_THAT(foster.out(), HasSubstr("server got 1"));
  EXPECT_THAT(foster.out(), HasSubstr("daemon got 1"));
  EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "stopped");
  EXPECT_EQ(foster.AwaitEvent("end")["leaked"], 0);
}

TEST_P(Stopping, OutputThatIsStillInATeeSurvives) {
  for (int run = 0; run < 20; ++run) {
    Sandbox& foster = Complete(
        "foster -- bash -c 'exec > >(tee /dev/null); echo LAST; exit 1'", 1);
    EXPECT_EQ(foster.out(), "LAST\n");
  }
}

TEST_P(Stopping, InfiniteLingerFollowsADaemon) {
  Sandbox& foster =
      Start("--linger infinity -- sh -c '(sleep 1; echo next) & exit 0'");
  EXPECT_EQ(foster.Wait(), 0);
  EXPECT_EQ(foster.out(), "next\n");
  EXPECT_EQ(foster.AwaitEvent("end")["leaked"], 0);
}

TEST_P(Stopping, FollowedDaemonGetsForwardedSignalsAndTheStop) {
  Sandbox& foster = Start(
      "--linger infinity -- victim daemon [ count HUP say up await say "
      "reloaded pause ]");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.AwaitEvent("reap");  // The leader's.
  foster.Signal(SIGHUP);
  ASSERT_TRUE(foster.AwaitOut("reloaded"));
  ExpectCleanStop(foster, 143);
}

TEST_P(Stopping, FollowedDaemonThatCrashesGivesItsStatus) {
  Complete("foster --linger infinity -- victim daemon [ sleep 100 raise SEGV ]",
           139);
  Complete("foster --linger infinity -- victim daemon [ sleep 100 ] exit 3", 3);
}

TEST_P(Stopping, LeakIsNamedAndStoppedAndFailsOnlyUnderStrict) {
  for (const bool strict : {false, true}) {
    Sandbox& foster = Start(absl::StrCat(
        strict ? "--strict " : "",
        "--linger 10ms -- victim name leaky fork [ setsid pause ]"));
    EXPECT_EQ(foster.Wait(), strict ? 123 : 0);
    EXPECT_THAT(foster.Processes(), IsEmpty());
    EXPECT_THAT(foster.err(), HasSubstr("leaked leaky["));
    EXPECT_EQ(foster.AwaitEvent("end")["leaked"], 1);
    EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "exited");
  }
}

TEST_P(Stopping, RuntimeMaxGives124) {
  Sandbox& foster = Complete(
      "foster --runtime-max 50ms --termination-log why -- sleep 600", 124);
  EXPECT_THAT(foster.err(), HasSubstr("RuntimeMaxSec"));
  EXPECT_THAT(Slurp(home_ / "why"), HasSubstr("RuntimeMaxSec"));
}

TEST_P(Stopping, SuccessExitStatusNeverCoversFostersOwnKill) {
  Complete("foster --success-exit-status TERM -- sh -c 'exit 143'", 0);
  Complete("foster -e 3 -e 4 -- sh -c 'exit 4'", 0);
  Complete("foster --success-exit-status KILL -- victim raise KILL", 0);
  Sandbox& foster =
      Start("--success-exit-status KILL,137 --timeout-stop 10ms -- " + kDeaf);
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 137);
}

TEST_P(Stopping, StopSignalReachesAJobThatIsStoppingAlready) {
  Sandbox& foster =
      Start("--runtime-max 100ms --stop-ladder wait:1min -- sleep 600");
  foster.AwaitEvent("step");
  EXPECT_EQ(foster.Stop(), 124);
  EXPECT_EQ(foster.AwaitEvent("end")["signal"], "TERM");
}

TEST_P(Stopping, ExcusedExecStopMayBeMissing) {
  home_.Write("conf",
              "[Main]\nExecStart=victim say up "
              "pause\nExecStop=-/no/such\nStopLadder=exec,TERM\n");
  Sandbox& foster = Start("--config conf");
  ASSERT_TRUE(foster.AwaitOut("up"));
  EXPECT_EQ(foster.Stop(), 143);
  EXPECT_EQ(foster.err(), "");
}

TEST_P(Stopping, StopInputThatDoesNotFitIsReported) {
  std::string lines;
  while (lines.size() < 300'000) lines += "quit\\n";
  home_.Write("conf", "[Main]\nPTY=yes\nStopLadder=input:1ms,TERM\nStopInput=" +
                          lines + "\n");
  Sandbox& foster = Start("--config conf -- victim say up pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Stop();
  EXPECT_THAT(foster.err(), HasSubstr("did not take all of StopInput"));
}

using Lingering = FosterTest;

TEST_F(Lingering, SlowStopSaysWhoIsLeftWithoutKilling) {
  Sandbox& foster = Start("--timeout-stop infinity -- " + kDeaf);
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGTERM);
  EXPECT_TRUE(foster.AwaitErr("ignores TERM"));
  EXPECT_EQ(ProcessNamed(foster.AwaitEvent("stuck"), "deaf")["state"], "S");
  EXPECT_THAT(StepsTaken(foster), ElementsAre("TERM"));
}

TEST_F(Lingering, ProcessThatEnteredTheNamespaceGetsTermAfterTheJob) {
  SKIP_UNLESS(IsRoot(), "entering a namespace needs root");
  Sandbox& foster =
      Start("-- victim count TERM say up await sleep 100 append order exit 5");
  ASSERT_TRUE(foster.AwaitOut("up"));
  const pid_t entered = fork();
  if (entered == 0) {
    const std::string script =
        "trap 'echo entered >> order; exit' TERM; touch in; while :; do sleep "
        "0.01; done";
    execlp("nsenter", "nsenter", "--pid", "--wd", "--target",
           std::to_string(foster.pid()).c_str(), "sh", "-c",
           ("cd " + home_.path() + "; exec 2>&-; " + script).c_str(), nullptr);
    _exit(127);
  }
  EXPECT_TRUE(
      Eventually([this] { return access((home_ / "in").c_str(), F_OK) == 0; }));
  EXPECT_EQ(foster.Stop(), 5);
  kill(entered, SIGKILL);
  waitpid(entered, nullptr, 0);
  EXPECT_EQ(Slurp(home_ / "order"), "record\nentered\n");
}

// The leader is reaped while its job lives on. A stranger then takes the
// leader's pid and makes it a group id: each of foster's signals must miss it.
TEST_F(Lingering, StrangerThatReusesTheLeadersPidIsSpared) {
  home_.Write("script", R"(
    foster --linger infinity --timeout-stop 200ms -- \
      sh -c 'echo $$ > leader; exec victim ignore TERM ignore HUP daemon [ append up pause ]' &
    foster=$!
    until [ -e up ] && read -r leader < leader && [ ! -e "/proc/$leader" ]; do :; done
    echo $((leader - 1)) > /proc/sys/kernel/ns_last_pid
    victim setpgid count TERM count HUP count CONT count USR1 append in await sleep 50 report stranger &
    [ $! = "$leader" ] && echo reused
    until [ -e in ]; do :; done
    kill -HUP $foster; kill -TERM $foster; wait $foster
    kill -USR1 $!; wait $!
  )");
  SKIP_UNLESS(access("/proc/sys/kernel/ns_last_pid", F_OK) == 0,
              "the kernel has no ns_last_pid");
  Sandbox& shell = Complete("bash script");
  EXPECT_EQ(shell.out(), "reused\nstranger got 1\n");
  EXPECT_THAT(shell.err(), HasSubstr("KILL"));
}

}  // namespace
}  // namespace foster
