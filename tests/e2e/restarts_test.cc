// Restart, StopWith and ConditionEnvironment, with real processes.
#include "absl/time/clock.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_BOTH_MODES(Restarts);

std::vector<Json::Value> EventsOfJob(Sandbox& foster, const std::string& event,
                                     const std::string& job) {
  std::vector<Json::Value> events = foster.Events(event);
  std::erase_if(events,
                [&job](const Json::Value& one) { return one["job"] != job; });
  return events;
}

TEST_P(Restarts, OnFailureRunsAgainUntilItSucceedsAndOnlyThenIsEssential) {
  home_.Write("conf", R"(
    [Job w]
    ExecStart=sh -c 'echo run >>runs; test $(wc -l <runs) = 3'
    Restart=on-failure
    RestartSec=10ms
    Essential=yes
  )");
  Sandbox& foster = Start("--config conf -- sleep 600");
  EXPECT_EQ(foster.Wait(), 143);
  EXPECT_THAT(EventsOfJob(foster, "start", "w"), SizeIs(3));
  ExpectEachStartHasOneEnd(foster);
  EXPECT_THAT(
      foster.err(),
      HasSubstr("job w ended as exited with status 1; restart 2 in 200ms"));
}

TEST_P(Restarts, NextRunBeginsOnlyWhenNothingOfTheLastIsLeft) {
  // The lock is held until the daemon, which ignores TERM, has been killed.
  home_.Write("conf", R"(
    [Job w]
    ExecStart=flock -n -E 9 lock victim ignore TERM daemon [ pause ]
    Restart=always
    RestartSec=0
    LingerSec=10ms
    TimeoutStopSec=50ms
  )");
  Sandbox& foster = Start("--config conf -- sleep 600");
  ASSERT_TRUE(foster.Await([&] { return foster.Events("end").size() >= 3; }));
  for (const Json::Value& end : foster.Events("end")) EXPECT_EQ(end["code"], 0);
  ExpectCleanStop(foster, 143);
}

TEST_P(Restarts, InThePauseItIsStartingAndACloseOrAStopEndsThat) {
  const std::string keys =
      "ExecStart=sleep 600\nRestart=always\nRestartSec=1h\n";
  home_.Write("conf", "[Job a]\n" + keys + "[Job b]\n" + keys);
  Sandbox& foster = Serve("--config conf -- sleep 600");
  Do("signal a KILL");
  foster.AwaitEvent("end", "a");
  EXPECT_THAT(ListedJobs(),
              ElementsAre("b running", "main running", "a starting"));
  EXPECT_EQ(Do("list")["jobs"][2]["restarts"], 1);
  EXPECT_EQ(Do("ready")["ready"], false);
  EXPECT_THAT(Refusal("spawn a -- true"), HasSubstr("exists"));
  const Json::Value end = Do("close a --wait");
  EXPECT_EQ(end["outcome"], "stopped");
  EXPECT_EQ(end["status"], 137);
  EXPECT_EQ(Do("ready")["ready"], true);

  Do("signal b KILL");
  foster.AwaitEvent("end", "b");
  ExpectCleanStop(foster, 143);
  EXPECT_THAT(foster.Events("start"), SizeIs(3));
  ExpectEachStartHasOneEnd(foster);
}

TEST_P(Restarts, RunThatDoesNotGetReadyIsTriedAgainAndAFirstOneWithinItsLimit) {
  home_.Write("conf", R"(
    [Job w]
    ExecStart=sh -c 'test -e fine && echo >up && exec sleep 600'
    ReadyPath=up
    Restart=always
    RestartSec=1ms
  )");
  home_.Write("brief", Slurp(home_ / "conf") + "TimeoutStartSec=300ms\n");
  Sandbox& given_up = Start("--config brief -- echo started");
  // 125 if the limit cuts a try short.
  EXPECT_THAT(given_up.Wait(), testing::AnyOf(1, 125));
  EXPECT_EQ(given_up.out(), "");

  Sandbox& foster = Start("--control ctl --config conf -- sleep 600");
  ASSERT_TRUE(foster.AwaitErr("restart 1 "));
  home_.Write("fine", "");
  Adopt(foster);
  unlink((home_ / "fine").c_str());
  Do("signal w KILL");
  const size_t runs = EventsOfJob(foster, "start", "w").size();
  ASSERT_TRUE(foster.Await(
      [&] { return EventsOfJob(foster, "end", "w").size() > runs; }));
  EXPECT_THAT(EventsOfJob(foster, "ready", "w"), SizeIs(1));
  home_.Write("fine", "");
  EXPECT_TRUE(Eventually([&] { return Do("ready w")["ready"] == true; }));
  ExpectCleanStop(foster, 143);
}

TEST_P(Restarts, RuntimeMaxRecyclesAJobAndACloseIsFinal) {
  home_.Write("conf", R"(
    [Job w]
    ExecStart=sleep 600
    RuntimeMaxSec=1
    Restart=on-failure
    RestartSec=0
  )");
  Sandbox& foster = Serve("--config conf -- sleep 600");
  ASSERT_TRUE(foster.AwaitErr("status 124; it died of TERM; restart 1 "));
  Do("close w --wait");
  EXPECT_THAT(ListedJobs(), ElementsAre("main running", "w ended"));
  ExpectCleanStop(foster, 143);
}

TEST_P(Restarts, NoneFollowsOnceTheMainJobsLeaderHasEnded) {
  home_.Write("conf",
              "[Job w]\nExecStart=sleep 600\nRestart=always\nRestartSec=0\n");
  Sandbox& foster = Serve(
      "-c --config conf --linger 1h -- victim daemon [ pause ] count USR1 say "
      "up "
      "await");
  ASSERT_TRUE(foster.AwaitOut("up"));
  Do("signal main USR1");
  ASSERT_TRUE(Eventually([&] { return Do("ready")["ready"] == false; }));
  Do("signal w KILL");
  foster.AwaitEvent("end", "w");
  EXPECT_THAT(ListedJobs(), ElementsAre("w ended", "main stopping"));
  ExpectCleanStop(foster, 0);
}

TEST_P(Restarts, StrictRemembersThatAnEarlierRunLeaked) {
  home_.Write("conf", R"(
    [Job w]
    ExecStart=sh -c 'test -e ran && exit; : >ran; sleep 600 & exit 1'
    Restart=on-failure
    RestartSec=0
    LingerSec=0
    Essential=yes
  )");
  Complete("foster --strict --config conf --pause", 123);
}

IN_BOTH_MODES(Peers);

TEST_P(Peers, StopAtTheSameMomentAndBeforeTheirDependency) {
  // None can end before all three have had TERM.
  home_.Write("peer", R"sh(#!/bin/sh
    trap ': >term.$FOSTER_JOB' TERM
    echo up
    until test $(ls term.* 2>&- | wc -l) = 3; do sleep 0.01; done)sh",
              0755);
  const std::string keys = "ExecStart=./peer\nKillMode=leader\n";
  home_.Write("conf", "[Job db]\nExecStart=sleep 600\n[Job a]\nStopWith=b\n" +
                          keys + "[Job b]\nStopWith=main\n" + keys +
                          "[Main]\n" + keys);
  Sandbox& foster = Start("--config conf");
  ASSERT_TRUE(foster.AwaitOut("up", 3));
  ExpectCleanStop(foster, 0);
  EXPECT_EQ(foster.Events("end").back()["job"], "db");
  EXPECT_EQ(foster.Events("step").back()["job"], "db");
}

TEST_P(Peers, WaitOutTheDelayOfTheJobThatTheyStopWith) {
  const std::string sleeps = "ExecStart=sleep 600\n";
  home_.Write("conf", "[Job a]\nStopWith=b\nStopLadder=HUP\n" + sleeps +
                          "[Job b]\nStopWith=main\n" + sleeps +
                          "[Main]\nStopDelaySec=300ms\n" + sleeps);
  Sandbox& foster = Serve("--config conf");
  const absl::Time asked = absl::Now();
  ExpectCleanStop(foster, 143);
  for (const char* job : {"a", "b", "main"})
    EXPECT_GE(TimeOf(foster.AwaitEvent("end", job)) - asked,
              absl::Milliseconds(300))
        << job;
}

TEST_P(Peers, JobThatIsSwitchedOffIsLeftOutEvenIfEssential) {
  home_.Write("conf", R"(
    [Job cron]
    ExecStart=sh -c 'exit 7'
    ConditionEnvironment=CRON=on
    Essential=yes
  )");
  Sandbox& foster = Serve("--config conf -- sleep 600");
  EXPECT_THAT(ListedJobs(), ElementsAre("main running", "cron off"));
  EXPECT_THAT(Refusal("restart cron"), HasSubstr("switched off"));
  ExpectCleanStop(foster, 143);
  Complete("env CRON=on foster --config conf -- sleep 600", 7);
}

using Checking = FosterTest;

TEST_F(Checking, CountsPeersOnceAndNamesWhatIsLeftOut) {
  home_.Write("conf", R"(
    [Job db]
    ExecStart=db
    TimeoutStopSec=1
    [Job off]
    ExecStart=off
    ConditionEnvironment=!PATH
    [Job w]
    ExecStart=w
    TimeoutStopSec=4
    StopWith=main
  )");
  const std::string out =
      Complete("foster check --config conf --timeout-stop 3 -- true").out();
  EXPECT_THAT(out,
              HasSubstr("job off is left out: ConditionEnvironment=!PATH"));
  EXPECT_THAT(out, HasSubstr("These stop together: main, w\n"));
  EXPECT_THAT(out, HasSubstr("Worst-case stop time: 5s\n"));
}

TEST_F(Checking, ListsEveryErrorWhereAnInitNamesTheFirst) {
  home_.Write("conf", "[program:w]\ncommand=w\nautorestart=true\n");
  const std::string err = Complete("foster check --config conf", 125).err();
  EXPECT_EQ(CountOf(err, "foster: conf:"), 3) << err;
  EXPECT_THAT(Complete("foster --config conf", 125).err(),
              HasSubstr("the first of 3 errors"));
}

}  // namespace
}  // namespace foster
