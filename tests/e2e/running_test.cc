// What a job starts with, and what foster does while it runs.
#include <fcntl.h>
#include <sys/socket.h>

#include <set>

#include "absl/strings/str_cat.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/os/signal_inbox.h"
#include "reaper/proc/proc_fs.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_BOTH_MODES(Running);

void FillPipe(int fd) {
  const Fd own =
      Open(absl::StrCat("/proc/self/fd/", fd), O_WRONLY | O_NONBLOCK);
  while (WriteAll(own.get(), std::string(4096, 'x'))) {
  }
}

// Whether it gets through a moment without running at all.
bool GoesIdle(Sandbox& foster) {
  clockid_t run_time = 0;
  if (clock_getcpuclockid(foster.pid(), &run_time) != 0) return false;
  return Eventually([&] {
    const absl::Duration before = ReadClock(run_time);
    usleep(250'000);
    return before > absl::ZeroDuration() && ReadClock(run_time) == before;
  });
}

TEST_P(Running, ExitsWithTheCommandsStatusAndSaysNothing) {
  EXPECT_EQ(Complete("foster -- sh -c 'exit 42'", 42).err(), "");
  EXPECT_EQ(Complete("foster -- victim raise USR1", 138).err(), "");
}

TEST_P(Running, OptionsEndAtTheFirstOtherWord) {
  EXPECT_EQ(Complete("foster echo -v x").out(), "-v x\n");
  home_.Write("bin/check", "#!/bin/sh\necho mine\n", 0755);
  EXPECT_EQ(Complete("foster -- check").out(), "mine\n");
}

TEST_P(Running, IgnoredSigchldDoesNotLoseTheStatus) {
  options_.before_exec = [] { signal(SIGCHLD, SIG_IGN); };
  Complete("foster -- sh -c 'exit 3'", 3);
}

TEST_P(Running, ChildStartsWithACleanSignalState) {
  options_.before_exec = [] {
    signal(SIGINT, SIG_IGN);
    signal(SIGRTMAX, SIG_IGN);
    SetSignalMask(SignalSet().Add(SIGTERM).Add(33));
  };
  EXPECT_EQ(
      Complete("foster -- grep -E '^Sig(Blk|Ign)' /proc/self/status").out(),
      "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
}

TEST_P(Running, EveryOrphanIsReapedAndReportedOnce) {
  Sandbox& foster = Start("-- victim orphans 300 say done pause");
  ASSERT_TRUE(
      foster.Await([&] { return foster.Events("reap").size() >= 300; }));
  ASSERT_TRUE(foster.AwaitOut("done"));
  EXPECT_THAT(foster.Processes(), SizeIs(2));
  ExpectCleanStop(foster, 143);
  std::set<int> pids;
  for (const Json::Value& reap : foster.Events("reap")) {
    EXPECT_TRUE(pids.insert(reap["pid"].asInt()).second);
    EXPECT_EQ(reap["comm"], "victim");
    EXPECT_EQ(reap["orphan"].asBool(), reap.isMember("code"));
    EXPECT_GT(reap["max_rss_kb"].asInt(), 0);
  }
  EXPECT_THAT(pids, SizeIs(301));
}

TEST_P(Running, EveryCatchableSignalIsForwarded) {
  for (const char* name : {"HUP", "ABRT", "PIPE", "SEGV", "ALRM", "TSTP",
                           "CONT", "WINCH", "RTMIN", "RTMAX"}) {
    Sandbox& foster =
        Start(absl::StrCat("-- victim count ", name, " say up await"));
    ASSERT_TRUE(foster.AwaitOut("up"));
    foster.Signal(*ParseSignal(name));
    EXPECT_EQ(foster.Wait(), 0) << name;
    EXPECT_EQ(foster.AwaitEvent("signal")["signal"], name);
  }
}

TEST_P(Running, RewriteChangesOrDropsASignal) {
  Sandbox& foster = Start(
      "-r 2:0 --rewrite TERM:QUIT -- victim count QUIT say up await exit 9");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGINT);
  EXPECT_EQ(foster.AwaitEvent("signal")["action"], "drop");
  ExpectCleanStop(foster, 9);
  EXPECT_THAT(StepsTaken(foster), ElementsAre("QUIT"));
}

TEST_P(Running, EmptyStopOnOnlyForwards) {
  options_.environment = {"FOSTER_STOP_ON="};
  Sandbox& foster = Start("-- victim count TERM say up await exit 9");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 9);
  EXPECT_THAT(StepsTaken(foster), IsEmpty());
}

TEST_P(Running, FullStderrNeitherBlocksNorWakesFoster) {
  options_.before_exec = [] { FillPipe(STDERR_FILENO); };
  // The pipe is filled before anything here reads it.
  Sandbox& foster = Start("-v --timeout-stop 100ms -- " + kDeaf);
  foster.Stall(Sandbox::kErr);
  ASSERT_TRUE(foster.AwaitOut("up"));
  EXPECT_TRUE(GoesIdle(foster));
  ExpectCleanStop(foster, 137);
}

TEST_P(Running, StderrWhoseReaderIsGoneCausesNoSpinAndNoPipeSignal) {
  Sandbox& foster =
      Start("-v -- victim count USR1 say up await say woken pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Close(Sandbox::kErr);
  foster.Signal(SIGUSR1);
  ASSERT_TRUE(foster.AwaitOut("woken"));
  EXPECT_TRUE(GoesIdle(foster));
  ExpectCleanStop(foster, 143);
}

TEST_P(Running, FullSocketAsStderrDoesNotBlock) {
  options_.before_exec = [] {
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    while (send(ends[0], "x", 1, MSG_DONTWAIT) > 0) {
    }
    dup2(ends[0], STDERR_FILENO);
  };
  Sandbox& foster = Start("-v -- victim say up pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 143);
}

TEST_P(Running, PauseIsIdleAndExitsZeroOnAStop) {
  Sandbox& foster = Serve("--pause");
  EXPECT_TRUE(GoesIdle(foster));
  ExpectCleanStop(foster, 0);
}

TEST_P(Running, LaggingEventReaderLosesOnlyTheLeastImportant) {
  Sandbox& foster = Serve("-- sleep 600");
  foster.Stall(Sandbox::kEvents);
  // Each refusal is an event of about 400 bytes.
  std::string nonsense;
  for (int i = 0; i < 4000; ++i) nonsense += std::string(200, 'x') + "\n";
  SendRaw(control(), nonsense);
  Do("spawn late --wait -- true");
  foster.Signal(SIGTERM);
  foster.Stall(Sandbox::kEvents, false);
  EXPECT_EQ(foster.Wait(), 143);
  ExpectEachStartHasOneEnd(foster);
  size_t dropped = 0;
  for (const Json::Value& event : foster.Events("dropped"))
    dropped += event["count"].asUInt();
  EXPECT_GT(dropped, 0);
  EXPECT_EQ(
      foster.Events("refused").size() + foster.Events("reap").size() + dropped,
      4002);
  EXPECT_EQ(foster.Events().back()["code"], 143);
}

TEST_P(Running, EventsAreValidJsonWhateverAProcessIsCalled) {
  Sandbox& foster = Start(R"(-- victim name "\xff\"\n\x1b[2J)"
                          "\" exit 2");
  EXPECT_EQ(foster.Wait(), 2);
  EXPECT_EQ(foster.AwaitEvent("reap")["comm"], "\xef\xbf\xbd\"\n\x1b[2J");
  for (const Json::Value& event : foster.Events()) {
    EXPECT_EQ(event["v"], 1);
    EXPECT_THAT(event["time"].asString(),
                testing::MatchesRegex("20[0-9-]{8}T[0-9:.]{15}Z"));
  }
}

TEST_P(Running, EventsAppendToAFileRelativeToTheStart) {
  Complete("foster --events log -- true");
  Complete("foster --events log -- true");
  EXPECT_EQ(CountOf(Slurp(home_ / "log"), "\"event\":\"exit\""), 2);
}

TEST_P(Running, CrashingOrphansAreNamedButNotWithoutEnd) {
  std::string script = "victim name crasher";
  for (int i = 0; i < 40; ++i) script += " daemon [ raise ABRT ]";
  Sandbox& foster = Complete("foster --linger infinity -- " + script);
  EXPECT_THAT(foster.err(), HasSubstr("crasher["));
  EXPECT_EQ(CountOf(foster.err(), "died of ABRT"), 20);
  EXPECT_EQ(Complete("foster --linger infinity -- victim daemon [ raise TERM ]")
                .err(),
            "");
  EXPECT_THAT(
      Complete("foster -w --linger infinity -- victim daemon [ exit 3 ]").err(),
      HasSubstr("exited with 3"));
}

TEST_P(Running, MainJobInheritsDescriptorsThatFosterThenCloses) {
  for (const char* flags : {"", "--control ctl"}) {
    Sandbox& foster = Launch(absl::StrCat(
        "sh -c 'LISTEN_PID=$$ exec foster --events fd:8 ", flags,
        " -- sh -c \"[ \\$LISTEN_PID = \\$\\$ ] && ls /proc/\\$\\$/fd; echo "
        "up; exec sleep 600\" 7>held 8>events'"));
    ASSERT_TRUE(foster.AwaitOut("up"));
    EXPECT_EQ(foster.out(), "0\n1\n2\n7\nup\n");
    for (const SeenProcess& process : foster.Processes()) {
      if (process.comm.find("foster") != 0) continue;
      EXPECT_TRUE(Eventually([&] {
        return ReadLink(ProcPath(process.pid, "cwd")) == "/" &&
               ReadLink(ProcPath(process.pid, "fd/7")) != home_ / "held";
      }));
    }
    ExpectCleanStop(foster, 143);
  }
}

TEST_P(Running, ClosedStdioBecomesNull) {
  Complete(
      "sh -c 'exec foster -- sh -c \"a=\\$(readlink /proc/\\$\\$/fd/[012]); "
      "echo \\$a > seen\" <&- >&- 2>&-'");
  EXPECT_EQ(Slurp(home_ / "seen"), "/dev/null /dev/null /dev/null\n");
}

TEST_P(Running, SettingsLeaveTheEnvironmentAndOtherNamesStay) {
  options_.environment = {"FOSTER_LINGER=1s", "FOSTER_ENV=A=1 \"B=2 3\"",
                          "FOSTER_VERSION=7"};
  const std::string seen = Complete("foster -- env").out();
  EXPECT_THAT(seen,
              HasSubstr("FOSTER_VERSION=7\nFOSTER_JOB=main\nA=1\nB=2 3\n"));
  EXPECT_EQ(CountOf(seen, "FOSTER_"), 2);
}

TEST_P(Running, OutputAndWorkdirAreRelativeToTheStart) {
  home_.Write("log", "old\n");
  Complete("foster --workdir bin --output log -- sh -c 'pwd; echo oops >&2'");
  EXPECT_EQ(Slurp(home_ / "log"), "old\n" + home_ / "bin\noops\n");
}

TEST_P(Running, InheritedChildrenAreNeitherSignalledNorCutShort) {
  Sandbox& foster = Launch(
      "bash -c 'exec > >(trap \"echo signalled\" TERM; cat; sleep 0.1; echo "
      "drained); "
      "exec foster --strict --linger 1h -- victim say up pause'");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 143);
  EXPECT_EQ(foster.out(), "up\ndrained\n");
}

}  // namespace
}  // namespace foster
