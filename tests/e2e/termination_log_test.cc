// What the termination log holds at the end, and during a slow stop.
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_BOTH_MODES(TerminationLogAtTheEnd);
using SlowStop = FosterTest;

TEST_P(TerminationLogAtTheEnd, KeepsWhatTheJobWroteInThisRunFirst) {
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

TEST_F(SlowStop,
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

TEST_F(SlowStop, LargeTerminationLogIsPutBackWhole) {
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

}  // namespace
}  // namespace foster
