// Which signals foster passes on, and to which job.
#include "absl/strings/str_cat.h"
#include "reaper/proc/proc_fs.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_BOTH_MODES(Forwarding);

TEST_P(Forwarding, EveryCatchableSignalIsForwarded) {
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

TEST_P(Forwarding, RewriteChangesOrDropsASignal) {
  Sandbox& foster = Start(
      "-r 2:0 --rewrite TERM:QUIT -- victim count QUIT say up await exit 9");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGINT);
  EXPECT_EQ(foster.AwaitEvent("signal")["action"], "drop");
  ExpectCleanStop(foster, 9);
  EXPECT_THAT(StepsTaken(foster), ElementsAre("QUIT"));
}

TEST_P(Forwarding, EmptyStopOnOnlyForwards) {
  options_.environment = {"FOSTER_STOP_ON="};
  Sandbox& foster = Start("-- victim count TERM say up await exit 9");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 9);
  EXPECT_THAT(StepsTaken(foster), IsEmpty());
}

TEST_P(Forwarding, SignalAfterTheMainJobsEndGoesOnlyToTheJobThatIsStopping) {
  home_.Write("conf", R"(
    [Job first]
    ExecStart=victim count USR1 count TERM say up await report first
    [Job second]
    ExecStart=victim ignore TERM count USR1 say up await report second
  )");
  Sandbox& foster = Start("--config conf -- victim say up pause");
  ASSERT_TRUE(foster.AwaitOut("up", 3));
  foster.Signal(SIGTERM);
  foster.AwaitEvent("step", "second");
  foster.Signal(SIGUSR1);
  EXPECT_EQ(foster.Wait(), 143);
  EXPECT_THAT(foster.out(), HasSubstr("second got 1\nfirst got 1\n"));
}

// Kata's agent sends KILL in place of TERM to a PID 1 that shows no handler.
TEST_P(Forwarding, Pid1ShowsTermAsCaught) {
  Sandbox& foster = Start("-- victim say up pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  EXPECT_EQ(ReadStatus(foster.pid()).value().caught.Has(SIGTERM),
            GetParam() == Mode::kPid1);
  ExpectCleanStop(foster, 143);
}

}  // namespace
}  // namespace foster
