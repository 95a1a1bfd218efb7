// foster by one of tini's names, on a #! line, and over its own entrypoint.
#include <filesystem>

#include "tests/support/foster_test.h"

namespace foster {
namespace {

class Invocation : public BothModes {
 protected:
  Invocation() {
    for (const char* name : {"tini", "tini-static", "docker-init"}) {
      std::filesystem::create_symlink(FosterBinary(), home_ / name);
    }
  }

  // Whether a forwarded signal reaches the child of the job's leader.
  bool SignalsTheGroup(const std::string& init) {
    Sandbox& foster =
        Launch(init +
               " victim count USR1 fork [ say up await say child ] say up "
               "await sleep 100");
    EXPECT_TRUE(foster.AwaitOut("up", 2));
    foster.Signal(SIGUSR1);
    EXPECT_EQ(foster.Wait(), 0);
    return CountOf(foster.out(), "child") > 0;
  }
};
INSTANTIATE_TEST_SUITE_P(, Invocation,
                         testing::Values(Mode::kPid1, Mode::kSubreaper),
                         testing::PrintToStringParamName());

TEST_P(Invocation, AsTiniOnlyTheLeaderIsSignalledUnlessAnySourceSaysMore) {
  options_.environment = {"FOSTER_LINGER=0"};
  EXPECT_FALSE(SignalsTheGroup("./docker-init --"));
  EXPECT_TRUE(SignalsTheGroup("./tini -g --"));
  home_.Write("conf", "[Main]\nKillMode=group\n");
  EXPECT_TRUE(SignalsTheGroup("./tini --config conf --"));
  home_.Write("conf", "[Main]\nTimeoutStopSec=5s\n");
  EXPECT_FALSE(SignalsTheGroup("./tini --config conf --"));
  options_.environment.emplace_back("TINI_KILL_PROCESS_GROUP=1");
  EXPECT_TRUE(SignalsTheGroup("./tini-static --"));
}

TEST_P(Invocation, AsTiniOnlyTheFirstDoubleDashIsDropped) {
  EXPECT_EQ(Complete("./tini echo -- a -- b").out(), "a -- b\n");
  EXPECT_EQ(Complete("./tini -s echo -- a").out(), "a\n");
  EXPECT_EQ(Complete("./docker-init -- echo -- a").out(), "-- a\n");
  EXPECT_EQ(Complete("foster echo -- a").out(), "-- a\n");
}

TEST_P(Invocation, AsTiniItHasTinisVersionAndNoSubcommands) {
  EXPECT_THAT(Complete("./docker-init --version").out(),
              testing::MatchesRegex("tini version 0.19.0 - foster [0-9.]+\n"));
  EXPECT_THAT(Complete("./docker-init ctl ready", 125).err(),
              HasSubstr("the name docker-init has no subcommands"));
  home_.Write("bin/check", "#!/bin/sh\necho mine\n", 0755);
  EXPECT_EQ(Complete("./tini check").out(), "mine\n");
}

TEST_P(Invocation, InitOverAnEntrypointLeavesOneInitWithAllItsSettings) {
  options_.environment = {"FOSTER_ENV=KEPT=yes", "FOSTER_EVENTS=events"};
  for (const std::string outer : {"./docker-init --", "foster --"}) {
    Sandbox& foster = Launch(
        outer +
        " foster --workdir /usr -- sh -c 'echo $KEPT $PWD; exec sleep 600'");
    ASSERT_TRUE(foster.AwaitOut("yes /usr\n"));
    ASSERT_TRUE(foster.AwaitState("sleep", 'S'));
    EXPECT_EQ(foster.Named("sleep").at(0).parent, foster.pid());
    ExpectCleanStop(foster, 143);
  }
}

TEST_P(Invocation, InitWithAnOptionOrOverASubcommandStays) {
  EXPECT_THAT(Complete("foster -v -- foster -- true").err(),
              HasSubstr("started as pid"));
  options_.environment = {"FOSTER_VERBOSE=yes"};
  EXPECT_THAT(Complete("./docker-init -- foster check true").err(),
              HasSubstr("started as pid"));
  EXPECT_THAT(Complete("./docker-init -- /no/foster -- true", 127).err(),
              HasSubstr("no such file"));
}

TEST_P(Invocation, InterpreterLineIsSplitIntoWords) {
  std::filesystem::create_symlink(FosterBinary(), home_ / "foster");
  for (const std::string line :
       {"-c /bin/sh", "/bin/sh -e", "--env 'A=b c'\t-- /bin/sh  "}) {
    home_.Write("script", "#!./foster " + line + "\necho $FOSTER_JOB \"$1\"\n",
                0755);
    EXPECT_EQ(Complete("./script 'x  y'").out(), "main x  y\n") << line;
  }
  // An argument that only looks like such a line stays whole.
  home_.Write("script", "#!/bin/sh\necho \"$A\"\n", 0755);
  EXPECT_EQ(Complete("foster '--env=A=b c' ./script").out(), "b c\n");
  for (const std::string word : {"'-c /bin/sh'", "'--linger 5s'"}) {
    EXPECT_THAT(Complete("foster " + word + " ./script", 125).err(),
                HasSubstr(" ...' is one argument"));
  }
}

}  // namespace
}  // namespace foster
