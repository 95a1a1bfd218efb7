// The jobs of the config file.
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_BOTH_MODES(Sidecars);

Words Story(Sandbox& foster) {
  Words story;
  for (const Json::Value& event : foster.Events()) {
    if (event["event"] == "start" || event["event"] == "end" ||
        event["event"] == "ready") {
      story.push_back(event["event"].asString() + " " +
                      event["job"].asString());
    }
  }
  return story;
}

TEST_P(Sidecars, StartInOrderWhenReadyAndStopInReverse) {
  home_.Write("conf", R"(
    [Main]
    Environment=WHO=main "WORDS=say up"
    ExecStart=victim say ${WHO} $WORDS pause
    [Job setup]
    Type=oneshot
    ExecStart=victim sleep 50 say setup
    [Job db]
    ExecStart=victim listen db.sock pause
    ReadyPath=db.sock
    [Job logs]
    ExecStart=sleep 600
  )");
  Sandbox& foster = Serve("--config conf");
  ASSERT_TRUE(foster.AwaitOut("main\nup"));
  foster.AwaitEvent("ready", "main");
  foster.AwaitEvent("end", "setup");
  Do("spawn extra -- sleep 600");
  ExpectCleanStop(foster, 143);
  EXPECT_EQ(foster.out(), "setup\nlistening\nmain\nup\n");
  Words story = Story(foster);
  std::erase(story, "end setup");  // It races with the start of the next.
  EXPECT_THAT(
      story, ElementsAre("start setup", "ready setup", "start db", "ready db",
                         "start logs", "ready logs", "start main", "ready main",
                         "start extra", "ready extra", "end main", "end extra",
                         "end logs", "end db"));
}

TEST_P(Sidecars, JobThatFailsToGetReadyEndsTheStartWithItsStatus) {
  const std::pair<std::string, int> cases[] = {
      {"Type=oneshot\nExecStart=sh -c 'exit 9'", 9},
      {"ExecStart=no-such", 127},
      {"ReadyPath=never\nExecStart=true", 125},
      {"ReadyPath=never\nTimeoutStartSec=50ms\nExecStart=sleep 600", 125},
  };
  for (const auto& [keys, code] : cases) {
    home_.Write("conf", "[Job first]\nExecStart=sleep 600\n[Job bad]\n" + keys);
    Sandbox& foster =
        Start("--config conf --termination-log why -- echo started");
    EXPECT_EQ(foster.Wait(), code) << keys;
    EXPECT_EQ(foster.out(), "");
    EXPECT_THAT(foster.Processes(), IsEmpty());
    EXPECT_THAT(Slurp(home_ / "why"), HasSubstr("job bad"));
    ExpectEachStartHasOneEnd(foster);
  }
}

TEST_P(Sidecars, OnlyAnEssentialJobsEndStopsEverything) {
  home_.Write("conf", R"(
    [Job optional]
    ExecStart=false
    [Job vital]
    Essential=yes
    ExecStart=victim count USR1 say up await exit 6
  )");
  Sandbox& foster = Start("--control ctl --config conf -- sleep 600");
  TalkTo(foster);
  foster.AwaitEvent("end", "optional");
  foster.AwaitEvent("ready", "main");
  ASSERT_TRUE(foster.AwaitOut("up"));
  EXPECT_EQ(Do("ready")["ready"], false);
  Do("signal vital USR1");
  EXPECT_EQ(foster.Wait(), 6);
  EXPECT_EQ(foster.AwaitEvent("end", "main")["outcome"], "stopped");
}

TEST_P(Sidecars, EssentialJobsCleanEndIsNoSuccessOfTheMainJob) {
  const std::string vital =
      "[Job vital]\nEssential=yes\nExecStart=sh -c 'until test -e up; do sleep "
      "0.01; done; rm up'\n";
  home_.Write("conf", vital);
  Complete(
      "foster --config conf --termination-log why -- victim append up pause",
      143);
  EXPECT_THAT(Slurp(home_ / "why"),
              testing::ContainsRegex("job vital .*essential\njob main "));
  home_.Write(
      "conf",
      vital +
          "[Job slow]\nReadyPath=never\nExecStart=victim append up pause\n");
  EXPECT_EQ(Complete("foster --config conf -- echo started", 125).out(), "");
}

TEST_P(Sidecars, SignalBeforeTheMainJobEndsTheStart) {
  home_.Write("conf", "[Job slow]\nReadyPath=never\nExecStart=sleep 600\n");
  for (const int signal : {SIGTERM, SIGQUIT}) {
    Sandbox& foster = Start("--config conf -- echo started");
    foster.AwaitEvent("start", "slow");
    foster.Signal(SIGWINCH);
    foster.Signal(signal);
    EXPECT_EQ(foster.Wait(), 128 + signal);
    EXPECT_THAT(Story(foster), ElementsAre("start slow", "end slow"));
  }
}

TEST_P(Sidecars, SidecarThatNeedsKillFailsOnlyUnderStrict) {
  home_.Write("conf",
              "[Job deaf]\nTimeoutStopSec=10ms\nReadyPath=up\nExecStart=victim "
              "ignore TERM append up pause\n");
  Complete("foster --config conf --termination-log why -- true", 0);
  EXPECT_EQ(Slurp(home_ / "why"), "");
  Complete("foster --config conf --termination-log why --strict -- true", 123);
  EXPECT_THAT(Slurp(home_ / "why"), HasSubstr("ignores TERM"));
}

TEST_P(Sidecars, ErrorInALaterSectionStartsNothing) {
  home_.Write("conf",
              "[Job a]\nExecStart=echo started\n[Job "
              "b]\nExecStart=true\nUser=no-such-user\n");
  Sandbox& foster = Complete("foster --config conf -- echo started", 125);
  EXPECT_THAT(foster.err(), HasSubstr("conf:5: User"));
  EXPECT_EQ(foster.out(), "");
}

TEST_P(Sidecars, VariablesOfSystemdGoToTheMainJobAlone) {
  options_.environment = {"NOTIFY_SOCKET=n", "WATCHDOG_USEC=w", "LISTEN_FDS=l",
                          "LISTEN_PORT=80"};
  home_.Write(
      "show",
      "#!/bin/sh\necho $FOSTER_JOB $NOTIFY_SOCKET $WATCHDOG_USEC $LISTEN_FDS "
      "$LISTEN_PORT",
      0755);
  home_.Write("conf", "[Job side]\nType=oneshot\nExecStart=./show\n");
  EXPECT_EQ(Complete("foster --config conf --control ctl -- sh -c './show; "
                     "foster ctl spawn asked --wait -- ./show >/dev/null'")
                .out(),
            "side 80\nmain n w l 80\nasked 80\n");
  Sandbox& paused = Serve("--config conf --pause");
  Do("spawn asked --wait -- ./show");
  ExpectCleanStop(paused, 0);
  EXPECT_EQ(paused.out(), "side n w l 80\nasked n w l 80\n");
}

TEST_P(Sidecars, SpawnWithNoDescriptorLeftIsRefusedAsBudget) {
  Sandbox& foster =
      Launch("prlimit --nofile=32 foster --control ctl --events fd:3 --pause");
  Adopt(foster);
  Json::Value reply;
  for (int i = 0; i < 32 && reply["ok"] != false; ++i)
    reply = Ask("spawn j" + std::to_string(i) + " -- sleep 600");
  EXPECT_EQ(reply["error"], "budget") << reply["message"].asString();
  ExpectCleanStop(foster, 0);
}

using SuspendedJobs = FosterTest;

// Suspended with its job, foster would miss the time for KILL.
TEST_F(SuspendedJobs, DoNotSuspendFosterDuringAStop) {
  options_ = {.mode = Mode::kSubreaper, .terminal = true};
  for (const std::string foster : {"foster", "foster --control ctl"}) {
    Sandbox& shell = Launch("bash --norc -i");
    shell.Type(foster +
               " --stop-ladder USR1:500ms -- victim count USR1 signal-parent "
               "TERM await sleep 100 raise TSTP pause; echo status=$?.\n");
    EXPECT_TRUE(shell.AwaitOut("status=137.")) << foster;
  }
}

}  // namespace
}  // namespace foster
