// The foreground of foster's own terminal, and job control.
#include "tests/support/foster_test.h"

namespace foster {
namespace {

const std::string kCtrlC = "\x03";
const std::string kCtrlZ = "\x1a";

// Each test runs in foster's own process, and in a keeper.
class Terminals : public FosterTest, public testing::WithParamInterface<bool> {
 protected:
  Terminals() { options_.terminal = true; }

  static std::string Foster() {
    return GetParam() ? "foster --control ctl " : "foster ";
  }

  Sandbox& StartShell() {
    options_.mode = Mode::kSubreaper;
    options_.environment = {"PS1=prompt>", "TERM=dumb"};
    Sandbox& shell = Launch("bash --norc -i");
    EXPECT_TRUE(shell.AwaitOut("prompt>"));
    return shell;
  }
};
INSTANTIATE_TEST_SUITE_P(, Terminals, testing::Bool(), [](const auto& info) {
  return info.param ? "Keeper" : "Alone";
});

TEST_P(Terminals, CtrlZWithNoShellGoesOnAndCtrlCStillWorks) {
  for (const Mode mode : {Mode::kPid1, Mode::kSubreaper}) {
    options_.mode = mode;
    Sandbox& foster = Launch(
        Foster() + "-- victim count CONT say up await say continued pause");
    ASSERT_TRUE(foster.AwaitOut("up"));
    foster.Type(kCtrlZ);
    ASSERT_TRUE(foster.AwaitOut("continued"));
    foster.Type(kCtrlC);
    EXPECT_EQ(foster.Wait(), 130);
  }
}

TEST_P(Terminals, CtrlCIsAStopThatSparesThoseWhoGotIt) {
  Sandbox& foster = Launch(
      Foster() +
      "--linger 0 -- victim daemon [ count TERM say up await report daemon ] "
      "fork [ count INT count TERM say up await sleep 300 report server ] "
      "pause");
  ASSERT_TRUE(foster.AwaitOut("up", 2));
  foster.Type(kCtrlC);
  EXPECT_EQ(foster.Wait(), 130);
  EXPECT_THAT(foster.out(), HasSubstr("server got 1"));
  EXPECT_THAT(foster.out(), HasSubstr("daemon got 1"));
  EXPECT_THAT(foster.out(), Not(HasSubstr("leaked")));
}

TEST_P(Terminals, CtrlCReachesFosterOnceTheLeadersGroupIsGone) {
  Sandbox& foster =
      Launch(Foster() + "--linger infinity -- victim daemon [ say up pause ]");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ASSERT_TRUE(
      foster.Await([&] { return foster.ForegroundGroup() == foster.pid(); }));
  foster.Type(kCtrlC);
  EXPECT_EQ(foster.Wait(), 143);
}

TEST_P(Terminals, CtrlZUnderAShellStopsFosterTooAndFgResumesBoth) {
  Sandbox& shell = StartShell();
  shell.Type(Foster() +
             "-- sh -c 'echo $((1+1))up; read x; echo read $x; exit 6'\n");
  ASSERT_TRUE(shell.AwaitOut("2up"));
  shell.Type(kCtrlZ);
  ASSERT_TRUE(shell.AwaitOut("prompt>", 2));
  EXPECT_TRUE(shell.AwaitState("foster", 'T'));
  shell.Type("fg; echo status $?\n");
  ASSERT_TRUE(shell.AwaitState("sh", 'S'));
  shell.Type("word\n");
  EXPECT_TRUE(shell.AwaitOut("read word"));
  EXPECT_TRUE(shell.AwaitOut("status 6"));
}

TEST_P(Terminals, CtrlZBelowAScriptThatDidNotSeeItLetsTheJobGoOn) {
  Sandbox& shell = StartShell();
  shell.Type("sh -c '" + Foster() +
             "-- victim count CONT report up await report job; :'\n");
  ASSERT_TRUE(shell.AwaitOut("up got 0"));
  shell.Type(kCtrlZ);
  EXPECT_TRUE(shell.AwaitOut("job got 1"));
}

TEST_P(Terminals, PagerInAPipelineKeepsTheTerminal) {
  Sandbox& shell = StartShell();
  shell.Type(Foster() +
             "-- victim say up pause | sh -c 'read a; echo $a$a; read b "
             "</dev/tty; echo paged $b'\n");
  ASSERT_TRUE(shell.AwaitOut("upup"));
  shell.Type("key\n");
  EXPECT_TRUE(shell.AwaitOut("paged key"));
}

TEST_P(Terminals, JobInAPipelineGetsTheTerminalWhenItReads) {
  Sandbox& shell = StartShell();
  shell.Type(Foster() +
             "-- sh -c 'echo $((1+1))up; read x; echo read $x' | cat\n");
  ASSERT_TRUE(shell.AwaitOut("2up"));
  shell.Type("word\n");
  EXPECT_TRUE(shell.AwaitOut("read word"));
}

TEST_P(Terminals, BackgroundFosterStopsWhenItsJobReadsAndLeavesTheShellAlone) {
  Sandbox& shell = StartShell();
  shell.Type(Foster() + "-- sh -c 'read x; echo read $x' &\n");
  ASSERT_TRUE(shell.AwaitState("foster", 'T'));
  shell.Type("fg\n");
  ASSERT_TRUE(shell.AwaitState("sh", 'S'));
  shell.Type("word\n");
  EXPECT_TRUE(shell.AwaitOut("read word"));
}

TEST_P(Terminals, ScriptGetsTheTerminalBackAfterFoster) {
  Sandbox& script =
      Launch("sh -c '" + Foster() + "-- true; echo up; read x; echo read $x'");
  ASSERT_TRUE(script.AwaitOut("up"));
  script.Type("word\n");
  EXPECT_TRUE(script.AwaitOut("read word"));
}

TEST_P(Terminals, TerminalThatHangsUpDoesNotDelayTheStop) {
  Sandbox& foster = Launch(Foster() +
                           "--events fd:3 -v --timeout-stop 100ms -- victim "
                           "ignore HUP ignore TERM say up pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Close(Sandbox::kOut);
  EXPECT_EQ(foster.AwaitEvent("signal")["signal"], "HUP");
  ExpectCleanStop(foster, 137);
}

}  // namespace
}  // namespace foster
