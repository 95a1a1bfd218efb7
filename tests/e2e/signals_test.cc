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
      "--timeout-stop 3s -- victim fork [ count QUIT say up pause ] pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGQUIT);
  EXPECT_EQ(foster.Wait(), 131);
  const Json::Value end = foster.AwaitEvent("end");
  EXPECT_EQ(end["outcome"], "stopped");
  EXPECT_GE(end["stop_ms"].asInt(), 2250);
}

// php-fpm calls setsid, so a signal to its wrapper's group misses it.
TEST_P(Signalling, AfterAWrapperDiesOfQuitAServerOutsideItsGroupGetsQuitToo) {
  Sandbox& foster = Start(
      "-- sh -c 'trap \"exec victim sleep 50 raise QUIT\" QUIT; "
      "victim setsid count QUIT say up await sleep 300 report server & "
      "victim setsid say up pause & wait'");
  ASSERT_TRUE(foster.AwaitOut("up", 2));
  foster.Signal(SIGQUIT);
  EXPECT_EQ(foster.Wait(), 131);
  EXPECT_THAT(foster.out(), HasSubstr("server got 1"));
  // The one with no handler for QUIT got the step's signal.
  Words fatal;
  for (const Json::Value& reap : foster.Events("reap"))
    fatal.push_back(reap["signal"].asString());
  EXPECT_THAT(fatal, Contains("TERM"));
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

TEST_P(Signalling, DaemonGetsAReloadOnlyIfItHasAHandlerAndNeverWinch) {
  for (const char* name : {"HUP", "USR1", "USR2"}) {
    Sandbox& foster = Start(absl::StrCat(
        "-- victim daemon [ name plain say up pause ] daemon [ fork [ name "
        "worker say up pause ] "
        "count WINCH count ",
        name, " say up await sleep 100 report handler pause ] ignore ", name,
        " count WINCH say up await say resized pause"));
    ASSERT_TRUE(foster.AwaitOut("up", 4));
    foster.Signal(SIGWINCH);
    ASSERT_TRUE(foster.AwaitOut("resized"));
    foster.Signal(*ParseSignal(name));
    EXPECT_TRUE(foster.AwaitOut("handler got 1")) << name;
    EXPECT_TRUE(foster.AwaitState("plain", 'S') &&
                foster.AwaitState("worker", 'S'))
        << name;
    ExpectCleanStop(foster, 143);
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

TEST_P(Signalling, DaemonGetsTheSignalAfterHalfTheStepIfTheLeaderLives) {
  Sandbox& foster = Start(
      "--timeout-stop 2s -- victim daemon [ say up pause ] ignore TERM say up "
      "pause");
  ASSERT_TRUE(foster.AwaitOut("up", 2));
  ExpectCleanStop(foster, 137);
  const Json::Value daemon = foster.AwaitEvent("reap");
  EXPECT_EQ(daemon["signal"], "TERM");
  EXPECT_GE(TimeOf(daemon) - TimeOf(foster.AwaitEvent("signal")),
            absl::Milliseconds(900));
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

// A descendant is signalled through a call that the tests' filter refuses.
bool CanSignalDescendants() { return getenv("FOSTER_TEST_SECCOMP") == nullptr; }

TEST_P(Signalling, LeaderThatCannotHeedTheStopSignalIsPassedOver) {
  for (const std::string mode : {"leader", "group"}) {
    Sandbox& foster =
        Start("--timeout-stop 2s --stop-on WINCH --kill-mode " + mode +
              " -- victim fork [ fork [ count WINCH fork [ ignore WINCH count "
              "TERM say up "
              "sleep 500 report worker ] "
              "say up await sleep 100 reap report server ] reap ] "
              "fork [ count TERM say up await sleep 100 report plain ] reap");
    ASSERT_TRUE(foster.AwaitOut("up", 3));
    foster.Signal(SIGWINCH);
    if (!CanSignalDescendants()) {
      EXPECT_EQ(foster.Wait(), 137);
      continue;
    }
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

}  // namespace
}  // namespace foster
