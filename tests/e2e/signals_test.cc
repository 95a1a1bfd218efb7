// Who gets which signal, so that programs survive it.
#include "absl/strings/str_cat.h"
#include "reaper/os/signal_inbox.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_EVERY_WAY(Signalling);

TEST_P(Signalling, BackgroundCommandThatIgnoresIntGetsTermAtOnce) {
  for (const char* flags : {"", "-c --linger 1h"}) {
    Sandbox& foster =
        Start(absl::StrCat(flags, " -- sh -c 'sleep 99 & exec sleep 98'"));
    ASSERT_TRUE(foster.AwaitState("sleep", 'S', 2));
    foster.Signal(SIGINT);
    EXPECT_EQ(foster.Wait(), 130) << flags;
    EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "stopped");
    EXPECT_THAT(foster.Processes(), IsEmpty());
  }
}

TEST_P(Signalling, ProcessThatHeedsIntGetsNoTermEvenIfItThenIgnoresInt) {
  Sandbox& foster = Start(
      "-- victim count INT fork [ say up await ignore INT say heard sleep 300 "
      "say finished ] await sleep 100");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGINT);
  EXPECT_EQ(foster.Wait(), 0);
  EXPECT_THAT(foster.out(), HasSubstr("finished"));
}

TEST_P(Signalling, LadderThatIsSpelledOutAddsNoTerm) {
  Sandbox& foster =
      Start("--stop-ladder INT:200ms -- sh -c 'sleep 99 & exec sleep 98'");
  ASSERT_TRUE(foster.AwaitState("sleep", 'S', 2));
  ExpectCleanStop(foster, 130);
  EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "killed");
}

TEST_P(Signalling, CtrlCEndsABackgroundCommandToo) {
  options_.terminal = true;
  Sandbox& foster = Start("-- sh -c 'sleep 99 & exec sleep 98'");
  ASSERT_TRUE(foster.AwaitState("sleep", 'S', 2));
  foster.Type("\x03");
  EXPECT_EQ(foster.Wait(), 130);
}

TEST_P(Signalling, AfterAWrapperDiesOfHupEveryoneGetsTerm) {
  Sandbox& foster = Start("-- victim fork [ count HUP say up pause ] pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGHUP);
  EXPECT_EQ(foster.Wait(), 129);
  EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "stopped");
}

TEST_P(Signalling, AfterAWrapperDiesOfQuitTheRestDrainAndThenGetTerm) {
  Sandbox& foster = Start(
      "-g --timeout-stop 3s -- victim fork [ count QUIT say up pause ] pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGQUIT);
  EXPECT_EQ(foster.Wait(), 131);
  const Json::Value end = foster.AwaitEvent("end");
  EXPECT_EQ(end["outcome"], "stopped");
  EXPECT_GE(end["stop_ms"].asInt(), 2250);
}

// php-fpm calls setsid, so a signal to its wrapper's group misses it.
TEST_P(Signalling, ServerOutsideTheGroupGetsAForwardedSignalInGroupModeToo) {
  options_.needs_pidfds = true;
  Sandbox& foster = Start(
      "-g -- sh -c 'victim setsid count QUIT count TERM say up await sleep 300 "
      "report server; :'");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGQUIT);
  EXPECT_EQ(foster.Wait(), 131);
  EXPECT_THAT(foster.out(), HasSubstr("server got 1"));
}

TEST_P(Signalling, LeaderThatDiesMuchLaterOfTheSameSignalEndedByItself) {
  Sandbox& foster = Start(
      "--linger 0 -- sh -c 'trap \"exec victim sleep 1100 raise USR1\" USR1; "
      "victim count USR1 say up pause & wait'");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGUSR1);
  EXPECT_EQ(foster.Wait(), 138);
  EXPECT_EQ(foster.AwaitEvent("end")["leaked"], 1);
}

TEST_P(Signalling, DaemonGetsNoForwardedSignalWhileTheLeaderLives) {
  for (const std::string mode : {"auto", "group"}) {
    Sandbox& foster = Start(
        "--kill-mode " + mode +
        " -- victim count HUP daemon [ count TERM say up await sleep 50 report "
        "daemon ] say up await");
    ASSERT_TRUE(foster.AwaitOut("up", 2));
    foster.Signal(SIGHUP);
    EXPECT_EQ(foster.Wait(), 0);
    EXPECT_THAT(foster.out(), HasSubstr("daemon got 1")) << mode;
    EXPECT_EQ(foster.AwaitEvent("end")["leaked"], 1);
  }
}

TEST_P(Signalling, DaemonOutlivesTheLeaderThatDrainsOnIt) {
  Sandbox& foster = Start(
      "-- victim count TERM daemon [ say up await say cache ] say up await "
      "sleep 300 say server");
  ASSERT_TRUE(foster.AwaitOut("up", 2));
  ExpectCleanStop(foster, 0);
  EXPECT_EQ(foster.out(), "up\nup\nserver\ncache\n");
}

TEST_P(Signalling, DaemonGetsTheSignalAtTheLastCallIfTheLeaderLives) {
  Sandbox& foster = Start(
      "--timeout-stop 2s -- victim daemon [ say up pause ] ignore TERM say up "
      "pause");
  ASSERT_TRUE(foster.AwaitOut("up", 2));
  ExpectCleanStop(foster, 137);
  const Json::Value daemon = foster.AwaitEvent("reap");
  EXPECT_EQ(daemon["signal"], "TERM");
  EXPECT_GE(TimeOf(daemon) - TimeOf(foster.AwaitEvent("signal")),
            absl::Milliseconds(1400));
}

TEST_P(Signalling, SignalToTheParentActsAsOneToFoster) {
  Sandbox& foster = Start("-- sh -c 'kill $PPID; sleep 600'");
  EXPECT_EQ(foster.Wait(), 143);
  EXPECT_THAT(foster.Events("signal"), SizeIs(1));
  EXPECT_EQ(
      Complete("foster -- victim count USR1 signal-parent USR1 await report it")
          .out(),
      "it got 1\n");
}

TEST_P(Signalling, SignalToFosterAndItsKeeperAlikeArrivesOnce) {
  Sandbox& foster =
      Start("-- victim count RTMIN say up await sleep 200 report it");
  ASSERT_TRUE(foster.AwaitOut("up"));
  for (const SeenProcess& keeper : foster.Named("foster-keeper"))
    kill(keeper.pid, 34);
  foster.Signal(34);
  EXPECT_EQ(foster.Wait(), 0);
  EXPECT_EQ(foster.out(), "up\nit got 1\n");
}

// Without /proc, the first log line to a pipe sets a handler for a timer.
TEST_P(Signalling, RealTimeSignalThatIsPendingAtTheStartIsForwarded) {
  options_.proc = ProcMount::kNone;
  options_.before_exec = [] {
    SetSignalMask(SignalSet().Add(34));
    kill(getpid(), 34);
  };
  Sandbox& foster = Start("-v -- sleep 600");
  EXPECT_EQ(foster.Wait(), 128 + 34);
  EXPECT_EQ(foster.AwaitEvent("signal")["action"], "forward");
}

TEST_P(Signalling, LeaderThatCannotHeedTheStopSignalIsPassedOver) {
  options_.needs_pidfds = true;
  for (const std::string mode : {"auto", "leader", "group"}) {
    Sandbox& foster =
        Start("--timeout-stop 2s --stop-on WINCH --kill-mode " + mode +
              " -- victim fork [ fork [ count WINCH fork [ ignore WINCH count "
              "TERM say up "
              "sleep 500 report worker ] "
              "say up await sleep 100 reap report server ] reap ] "
              "fork [ count TERM say up await sleep 100 report plain ] reap");
    ASSERT_TRUE(foster.AwaitOut("up", 3));
    // A wrapper is one only once it waits.
    ASSERT_TRUE(foster.AwaitState("victim", 'S', 5));
    foster.Signal(SIGWINCH);
    EXPECT_EQ(foster.Wait(), 0) << mode;
    EXPECT_THAT(foster.out(), testing::AllOf(HasSubstr("server got 1"),
                                             HasSubstr("plain got 1"),
                                             HasSubstr("worker got 0")));
  }
}

TEST_P(Signalling, LoneLeaderThatCannotHeedTheStopSignalGetsTerm) {
  for (const auto& [flags, code] :
       {std::pair("-c", 143), std::pair("-g", 143),
        std::pair("-c --stop-ladder QUIT:200ms", 137)}) {
    Sandbox& foster =
        Start(std::string(flags) +
              " --stop-on QUIT -- victim ignore QUIT say up pause");
    ASSERT_TRUE(foster.AwaitOut("up"));
    foster.Signal(SIGQUIT);
    EXPECT_EQ(foster.Wait(), code) << flags;
  }
}

TEST_P(Signalling, LeaderThatBlocksTheStopSignalOrIgnoresIntIsWaitedFor) {
  for (const auto& [signal, script] :
       {std::pair(SIGWINCH, "block WINCH"), std::pair(SIGINT, "ignore INT")}) {
    Sandbox& foster =
        Start("-c --timeout-stop 200ms --stop-on WINCH,INT -- victim " +
              std::string(script) + " say up pause");
    ASSERT_TRUE(foster.AwaitOut("up"));
    foster.Signal(signal);
    EXPECT_EQ(foster.Wait(), 137) << script;
  }
}

TEST_P(Signalling, ThoseWhoGotTheFatalSignalDrainThoughAnotherCameAfterIt) {
  Sandbox& foster = Start(
      "-g -- sh -c 'victim count QUIT count TERM ignore USR1 say up await "
      "sleep "
      "1000 report server & "
      "trap \"trap - QUIT; kill -QUIT $$\" USR1; trap \"echo noted\" QUIT; "
      "echo up; while :; do wait; done'");
  ASSERT_TRUE(foster.AwaitOut("up", 2));
  foster.Signal(SIGQUIT);
  ASSERT_TRUE(foster.AwaitOut("noted"));
  foster.Signal(SIGUSR1);
  EXPECT_EQ(foster.Wait(), 131);
  EXPECT_THAT(foster.out(), HasSubstr("server got 1"));
}

}  // namespace
}  // namespace foster
