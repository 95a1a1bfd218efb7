// What the log says of a job that ends badly, starts slowly or gets KILL.
#include <sys/syscall.h>

#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_BOTH_MODES(JobLog);
using SlowJobLog = FosterTest;

TEST_P(JobLog, JobOfTheFileThatEndsBadlyGetsALine) {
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

TEST_P(JobLog, EssentialJobSaysThatItStopsTheRest) {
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

TEST_P(JobLog, LeadingDashExcusesAFailure) {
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

TEST_P(JobLog, KeepersThatCannotAdoptOrphansGetOneLine) {
  options_.before_exec = [] { RefuseSystemCalls({SYS_prctl}, EINVAL); };
  home_.Write("conf", "[Job a]\nType=oneshot\nExecStart=true\n");
  EXPECT_EQ(CountOf(Complete("foster --config conf -- true").err(),
                    "cannot become a subreaper"),
            1);
}

TEST_F(SlowJobLog, JobThatIsSlowToGetReadyGetsALine) {
  home_.Write("conf", "[Job db]\nReadyPath=never.sock\nExecStart=sleep 600\n");
  Sandbox& foster = Start("--config conf -- true");
  EXPECT_TRUE(foster.AwaitErr("job db: still not ready after 5s"));
  EXPECT_THAT(foster.err(), testing::AllOf(HasSubstr("never.sock"),
                                           HasSubstr("TimeoutStartSec")));
}

TEST_F(SlowJobLog, SlowStopThatGetsKillIsExplainedOnce) {
  Sandbox& foster =
      Start("--timeout-stop 7s --termination-log why -- " + kDeaf);
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 137);
  EXPECT_THAT(foster.err(),
              testing::ContainsRegex("still stopping.*sent KILL"));
  EXPECT_EQ(CountOf(foster.err(), "ignores TERM"), 1);
  EXPECT_THAT(Slurp(home_ / "why"), HasSubstr("ignores TERM"));
}

// The explanation is made half a second ahead, and the server ends within that.
TEST_F(SlowJobLog, LineAfterKillNamesWhoIsLeft) {
  Sandbox& foster = Start(
      "--timeout-stop 2s -- victim name server count TERM fork [ name left "
      "ignore TERM say up pause ] await sleep 1700");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Stop();
  EXPECT_THAT(foster.err(),
              testing::ContainsRegex("sent KILL.*left.[0-9]+. .*ignores TERM"));
  EXPECT_THAT(foster.err(), Not(HasSubstr("server[")));
}

}  // namespace
}  // namespace foster
