// `restart`, and what `list`, `ready` and `explain` say of a job that is down.
#include "tests/support/foster_test.h"

namespace foster {
namespace {

using testing::ContainsRegex;
using testing::StartsWith;

IN_BOTH_MODES(RestartRequests);

TEST_P(RestartRequests, StopsByTheLadderAndRepliesWhenTheNextRunIsReady) {
  home_.Write("conf", R"(
    [Job w]
    Essential=yes
    ExecStart=victim count USR1 sleep 50 say began append up await sleep 50 say drained
    KillSignal=USR1
    ReadyPath=up
  )");
  Sandbox& foster = Serve("--config conf -- sleep 600");
  const Json::Value reply = Do("restart w");
  EXPECT_EQ(Do("ready")["ready"], true);
  const Json::Value listed = Do("list")["jobs"][1];
  EXPECT_EQ(listed["pid"], reply["pid"]);
  EXPECT_EQ(listed["restarts"], 1);
  EXPECT_EQ(listed["outcome"], "stopped");
  ExpectCleanStop(foster, 143);
  EXPECT_EQ(foster.out(), "began\ndrained\nbegan\ndrained\n");
  ExpectEachStartHasOneEnd(foster);
}

TEST_P(RestartRequests, JobThatDiesIsUnhealthyUntilItIsRestartedOrClosed) {
  home_.Write("conf",
              "[Job w]\nExecStart=sleep 600\n[Job done]\nExecStart=true\n");
  Sandbox& foster = Serve("--config conf -- sleep 600");
  foster.AwaitEvent("end", "done");
  options_.environment = {"FOSTER_CONNECT=" + control()};
  for (const char* remedy : {"restart w", "close w"}) {
    Do("signal w KILL");
    Do("wait w");
    EXPECT_EQ(Complete("foster ctl ready", 1).out(), "not ready: w\n");
    EXPECT_THAT(
        Do("explain")["text"].asString(),
        StartsWith("job w has ended as exited with status 137.\njob main"));
    Do(remedy);
    Complete("foster ctl ready");
  }
  EXPECT_THAT(
      Complete("foster ctl list").out(),
      ContainsRegex("\nw +4 +- +closed .died of KILL, status 137. +1 +sleep"));
  EXPECT_THAT(Complete("foster ctl restart w").out(),
              StartsWith("w: ready, id 5"));
  EXPECT_THAT(Complete("foster ctl stop w", 125).err(),
              HasSubstr("close NAME or restart NAME"));
  ExpectCleanStop(foster, 143);
  EXPECT_EQ(CountOf(foster.err(), "job w is to start, as requested"), 2);
}

TEST_P(RestartRequests, JobInItsPauseShowsWhyAndIsHealthyOnlyAfterASuccess) {
  const std::string keys = "Restart=always\nRestartSec=1h\n";
  home_.Write("conf", "[Job w]\nExecStart=sleep 600\n" + keys +
                          "[Job hourly]\nExecStart=true\n" + keys);
  Sandbox& foster = Serve("--config conf -- sleep 600");
  foster.AwaitEvent("end", "hourly");
  EXPECT_EQ(Do("ready")["ready"], true);
  Do("signal w KILL");
  foster.AwaitEvent("end", "w");
  EXPECT_EQ(Do("ready")["ready"], false);
  const std::string why =
      "job w waits for restart 1; its last run ended as exited with status 137";
  EXPECT_THAT(Refusal("signal w HUP"), HasSubstr(why));
  EXPECT_THAT(Do("explain w")["text"].asString(), HasSubstr(why));
  EXPECT_THAT(
      Complete("foster ctl --control ctl list").out(),
      ContainsRegex("restarting .last run: died of KILL, status 137. +1 "));
  Do("restart w");
  EXPECT_EQ(Do("ready")["ready"], true);
}

TEST_P(RestartRequests, RunThatFailsIsARefusalAndTheOthersGoOn) {
  home_.Write("conf",
              "[Job w]\nReadyPath=up\nExecStart=sh -c 'test -e up && exit 7; "
              "echo >up; exec sleep 600'\n");
  Sandbox& foster = Serve("--config conf -- sleep 600");
  EXPECT_EQ(Refusal("restart w"),
            "failed: job w ended with status 7 before it was ready");
  EXPECT_THAT(ListedJobs(), ElementsAre("main running", "w ended"));
  ExpectCleanStop(foster, 143);
}

TEST_P(RestartRequests, CloseOrStopCallsOffOneThatStillWaitsForTheLastRun) {
  home_.Write("conf", "[Job w]\nTimeoutStopSec=1h\nExecStart=" + kDeaf);
  for (const char* request : {"close w", "stop"}) {
    Sandbox& foster = Serve("--config conf -- sleep 600");
    ASSERT_TRUE(foster.AwaitOut("up"));
    ReplyFifo restart(control());
    restart.Send("restart w");
    Do(request);
    Do("signal w KILL");
    EXPECT_THAT(restart.Await(foster)["message"].asString(),
                HasSubstr("called off"));
    foster.Stop();
    EXPECT_THAT(foster.Events("start"), SizeIs(2));
  }
}

TEST_P(RestartRequests, OneshotThatKeepsRunningIsReadyAndStopsInItsTurn) {
  home_.Write("conf", R"(
    [Job daemon]
    Type=oneshot
    ExecStart=victim daemon [ name kept count TERM say up await say drained ]
    [Job undo]
    Type=oneshot
    ExecStart=true
    ExecStop=echo undone
  )");
  Sandbox& foster = Serve("--config conf -- sleep 600");
  ASSERT_TRUE(foster.AwaitOut("up"));
  const std::string list = Complete("foster ctl --control ctl list").out();
  for (const std::string name : {"daemon", "undo"}) {
    EXPECT_EQ(Do("ready " + name)["ready"], true);
    EXPECT_THAT(Refusal("restart " + name), HasSubstr("is a oneshot"));
    EXPECT_THAT(list, ContainsRegex(name + " +[12] +- +succeeded .kept until"));
  }
  EXPECT_THAT(Do("explain")["text"].asString(), HasSubstr("kept["));
  ExpectCleanStop(foster, 143);
  EXPECT_EQ(foster.out(), "up\nundone\ndrained\n");
}

TEST_P(RestartRequests, NeedsItsOwnVerbAllowed) {
  home_.Write("conf", "[Job w]\nExecStart=sleep 600\n");
  Sandbox& without =
      Serve("--config conf --pause --control-allow spawn,close,ready");
  EXPECT_THAT(Refusal("restart w"), StartsWith("denied"));
  without.Stop();
  Serve("--config conf --pause --control-allow restart,ready");
  Do("restart w");
}

}  // namespace
}  // namespace foster
