// Jobs with a terminal of their own.
#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_BOTH_MODES(Ptys);

TEST_P(Ptys, CloseAnswersAtOnceAndKillsAtTheDeadline) {
  Sandbox& foster = Serve();
  Do("spawn a --pty --timeout-stop 1h -- bash -c 'trap \"\" HUP TERM; sleep "
     "600'");
  ASSERT_TRUE(foster.AwaitState("sleep", 'S'));
  EXPECT_EQ(Do("close a")["job"], "a");
  EXPECT_THAT(ListedJobs(), IsEmpty());
  EXPECT_THAT(foster.Named("sleep"), SizeIs(1));

  const absl::Time shortened = Now();
  const Json::Value end = Do("close a --wait --timeout-stop 300ms");
  EXPECT_GE(Now() - shortened, absl::Milliseconds(300));
  EXPECT_EQ(end["outcome"], "killed");
  EXPECT_EQ(end["empty"], true);
  EXPECT_THAT(foster.Named("sleep"), IsEmpty());
  EXPECT_EQ(Do("close a --wait"), end);
}

TEST_P(Ptys, EachStepIsTheLastOneThatSomeJobNeeds) {
  Sandbox& foster = Serve();
  const struct {
    const char* step;
    const char* exec_stop;
    const char* script;
  } cases[] = {
      {"exec",
       "sh -c 'kill -USR1 $MAINPID; while [ -e /proc/$MAINPID ]; do :; done'",
       "pause"},
      // A stop command that returns before its work is done.
      {"wait", "sh -c '(until [ -e go ]; do :; done; kill -USR1 $MAINPID) &'",
       "pause"},
      {"input", "true", "read"},
      {"hangup", "true", "pause"},
      {"TERM", "true", "pause"},
  };
  size_t jobs = 0;
  for (const auto& [last, exec_stop, script] : cases) {
    // The step that should suffice has all the time; those before it have
    // little.
    std::string ladder = "exec:1h";
    for (const std::string step : {"wait", "input", "hangup", "TERM"}) {
      absl::StrAppend(&ladder, ",", step, step == last ? ":1h" : ":20ms");
    }
    Do(absl::StrCat(
        "spawn a --pty --stop-input 'quit\\\\n' --stop-ladder ", ladder,
        " --exec-stop ", QuoteWord(exec_stop), " -- victim ",
        last == std::string("TERM") ? "ignore HUP" : "", " say up ", script));
    ASSERT_TRUE(foster.AwaitOut("up", ++jobs));
    Do("close a");
    if (last == std::string("wait")) {
      ASSERT_TRUE(foster.Await(
          [&] { return absl::c_linear_search(StepsTaken(foster), "wait"); }));
      home_.Write("go", "");
    }
    const Json::Value end = Do("close a --wait");
    EXPECT_EQ(end["step"], last);
    EXPECT_EQ(end["outcome"], "stopped");
  }
}

TEST_P(Ptys, ClientWithWorkInFlightWritesItsLastRecordAfterTheHangup) {
  Sandbox& foster = Serve();
  // The kernel would tell only the shell.
  Do("spawn a --pty --stop-ladder hangup:1h -- sh -c "
     "'trap : HUP; victim count HUP say up await sleep 200 append journal; "
     "exit 0'");
  ASSERT_TRUE(foster.AwaitOut("up"));
  EXPECT_EQ(Do("close a --wait")["step"], "hangup");
  EXPECT_EQ(Slurp(home_ / "journal"), "record\n");
}

TEST_P(Ptys, MegabytesWrittenDuringTheStopAreNeitherBlockedNorCut) {
  for (const std::string output : {"", "--output log"}) {
    Sandbox& foster = Start("--pty --kill-signal TERM " + output +
                            " -- victim count TERM say up await spew 5000000");
    const auto seen = [&] {
      return output.empty() ? foster.out() : Slurp(home_ / "log");
    };
    ASSERT_TRUE(foster.Await([&] { return seen() == "up\r\n"; }));
    ExpectCleanStop(foster, 0);
    EXPECT_EQ(seen().size(), 5'000'004);
  }
}

TEST_P(Ptys, SlowReaderHoldsTheJobBackAndLosesNothing) {
  Sandbox& foster = Start("--pty -- victim spew 1000000");
  foster.Stall(Sandbox::kOut);
  ASSERT_TRUE(foster.AwaitState("victim", 'S'));
  foster.Stall(Sandbox::kOut, false);
  EXPECT_EQ(foster.Wait(), 0);
  EXPECT_EQ(foster.out().size(), 1'000'000);
}

TEST_P(Ptys, StalledReaderCostsOutputButNotTheStop) {
  Sandbox& foster = Start(
      "--pty --kill-signal TERM -- victim count TERM say up await spew 3000000 "
      "exit 3");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Stall(Sandbox::kOut);
  ExpectCleanStop(foster, 3);
  foster.Stall(Sandbox::kOut, false);
  foster.Wait();
  EXPECT_THAT(foster.err(),
              HasSubstr(absl::StrCat(
                  "dropped ", 3'000'004 - foster.out().size(), " bytes")));
}

TEST_P(Ptys, MasterIsLeakedToNobody) {
  Sandbox& foster = Serve();
  Do("spawn a --pty -- sh -c 'test -t 0 && stty size && exec sleep 600'");
  Do("spawn b -- sleep 600");
  ASSERT_TRUE(foster.AwaitState("sleep", 'S', 2));
  EXPECT_TRUE(foster.AwaitOut("24 80"));
  int masters = 0;
  for (const SeenProcess& process : foster.Processes()) {
    const std::vector<int> fds = ListNumbers(ProcPath(process.pid, "fd"));
    if (process.comm == "sleep") {
      EXPECT_THAT(fds, ElementsAre(0, 1, 2));
    }
    for (const int fd : fds) {
      masters += static_cast<int>(CountOf(
          ReadLink(ProcPath(process.pid, absl::StrCat("fd/", fd))), "ptmx"));
    }
  }
  EXPECT_EQ(masters, 1);
}

TEST_P(Ptys, ThreeLevelTreeIsClosed250TimesAndLeavesNothing) {
  Sandbox& foster = Serve();
  Do("spawn bystander -- victim count HUP count TERM count CONT count USR1 "
     "daemon [ pause ] await report bystander");
  ASSERT_TRUE(foster.AwaitState("victim", 'S', 2));
  ASSERT_TRUE(foster.Await([&] { return foster.Processes().size() == 4; }));
  const size_t descriptors = foster.DescriptorCount();
  for (size_t round = 1; round <= 250; ++round) {
    Do("spawn tree --pty -- victim fork [ setpgid fork [ setsid daemon [ say "
       "up pause ] pause ] pause ] pause");
    ASSERT_TRUE(foster.AwaitOut("up", round));
    const Json::Value end = Do("close tree --wait");
    ASSERT_EQ(end["outcome"], "stopped");
    ASSERT_THAT(foster.Processes(), SizeIs(4));
  }
  EXPECT_TRUE(
      Eventually([&] { return foster.DescriptorCount() <= descriptors; }));
  Do("signal bystander USR1");
  EXPECT_TRUE(foster.AwaitOut("bystander got 1"));
}

}  // namespace
}  // namespace foster
