// What foster says of a job while it runs: in the log and the termination log.
#include <sys/syscall.h>

#include "absl/strings/str_cat.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_BOTH_MODES(Telling);
using SlowTelling = FosterTest;

TEST_P(Telling, JobOfTheFileThatEndsBadlyGetsALine) {
  home_.Write("conf", R"(
    [Job fine]
    ExecStart=true
    [Job excused]
    ExecStart=-false
    [Job broken]
    ExecStart=false
    [Job stays]
    ExecStart=sleep 600
  )");
  Sandbox& foster = Start("--config conf -- sleep 600");
  for (const char* job : {"fine", "excused", "broken"})
    foster.AwaitEvent("end", job);
  foster.AwaitEvent("ready", "main");
  ExpectCleanStop(foster, 143);
  EXPECT_THAT(foster.err(),
              testing::MatchesRegex(
                  "foster: job broken [^\n]*status 1[^\n]*Essential=yes\n"));
}

TEST_P(Telling, EssentialJobSaysThatItStopsTheRest) {
  home_.Write(
      "conf",
      "[Job vital]\nEssential=yes\nExecStart=victim count USR1 say up await\n");
  Sandbox& foster = Serve("--config conf -- sleep 600");
  ASSERT_TRUE(foster.AwaitOut("up"));
  Do("signal vital USR1");
  EXPECT_EQ(foster.Wait(), 143);
  EXPECT_THAT(foster.err(), testing::MatchesRegex(
                                "foster: job vital [^\n]*everything stops\n"));
}

TEST_P(Telling, LeadingDashExcusesAFailure) {
  home_.Write("conf", R"(
    [Job setup]
    Type=oneshot
    ExecStart=-sh -c 'exit 3'
    [Main]
    ExecStart=victim say up pause
    ExecStop=-false
    StopLadder=exec,TERM
  )");
  Sandbox& foster = Start("--config conf");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 143);
  EXPECT_EQ(foster.err(), "");
}

TEST_P(Telling, KeepersThatCannotAdoptOrphansGetOneLine) {
  options_.before_exec = [] { RefuseSystemCalls({SYS_prctl}, EINVAL); };
  home_.Write("conf", "[Job a]\nType=oneshot\nExecStart=true\n");
  EXPECT_EQ(CountOf(Complete("foster --config conf -- true").err(),
                    "cannot become a subreaper"),
            1);
}

TEST_P(Telling, SystemdsVariablesThatNameFosterNameTheJob) {
  const std::string show =
      " exec foster -- sh -c \"echo \\$(( WATCHDOG_PID - \\$\\$ )) "
      "\\$LISTEN_PIDFDID\"'";
  EXPECT_EQ(
      Complete("sh -c 'WATCHDOG_PID=$$ LISTEN_PID=$$ LISTEN_PIDFDID=9" + show)
          .out(),
      "0\n");
  EXPECT_THAT(
      Complete("sh -c 'WATCHDOG_PID=999 LISTEN_PID=999 LISTEN_PIDFDID=9" + show)
          .out(),
      testing::MatchesRegex("99[0-9] 9\n"));
}

TEST_P(Telling, TerminationLogKeepsWhatTheJobWroteInThisRunFirst) {
  const auto log_after = [this](const std::string& script) {
    home_.Write("why", "from an earlier run\n");
    Complete("foster --termination-log why -- sh -c " +
                 QuoteWord(script + "; exit 1"),
             1);
    return Slurp(home_ / "why");
  };
  const std::string own = "job main ended as exited with status 1\n";
  EXPECT_EQ(log_after(":"), own);
  EXPECT_EQ(log_after("printf 'no disk' > why"), "no disk\n" + own);
  EXPECT_EQ(log_after("echo no disk >> why"), "no disk\n" + own);
  EXPECT_EQ(log_after("victim spew 4090 > why"),
            std::string(4090, 'x') + "\njob m");
  EXPECT_EQ(log_after("victim spew 20000 > why"), std::string(20000, 'x'));
}

TEST_F(SlowTelling,
       TerminationLogIsWrittenWhenAStopTurnsSlowAndPutBackIfItEndsWell) {
  Sandbox& foster = Start(
      "--termination-log why -- victim ignore TERM count USR1 append why say "
      "up await");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGTERM);
  foster.AwaitEvent("stuck");
  EXPECT_THAT(Slurp(home_ / "why"),
              testing::MatchesRegex("record\nstill stopping.*ignores TERM.*"));
  EXPECT_TRUE(foster.AwaitErr("runtime may kill first"));
  foster.Signal(SIGUSR1);
  EXPECT_EQ(foster.Wait(), 0);
  EXPECT_EQ(Slurp(home_ / "why"), "record\n");
}

TEST_F(SlowTelling, LargeTerminationLogIsPutBackWhole) {
  const std::string before(20'000, 'x');
  home_.Write("why", before);
  Sandbox& foster = Start(
      "--termination-log why -- victim ignore TERM count USR1 say up await");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGTERM);
  foster.AwaitEvent("stuck");
  EXPECT_THAT(Slurp(home_ / "why"), testing::StartsWith("still stopping"));
  foster.Signal(SIGUSR1);
  EXPECT_EQ(foster.Wait(), 0);
  EXPECT_EQ(Slurp(home_ / "why"), before);
}

TEST_F(SlowTelling, JobThatIsSlowToGetReadyGetsALine) {
  home_.Write("conf", "[Job db]\nReadyPath=never.sock\nExecStart=sleep 600\n");
  Sandbox& foster = Start("--config conf -- true");
  EXPECT_TRUE(foster.AwaitErr("job db: still not ready after 5s"));
  EXPECT_THAT(foster.err(), testing::AllOf(HasSubstr("never.sock"),
                                           HasSubstr("TimeoutStartSec")));
}

}  // namespace
}  // namespace foster
