// A run's result depends on that run alone.
#include <sys/syscall.h>

#include <set>

#include "tests/e2e/repeating.h"

namespace foster {
namespace {

// Each run holds the port until four runs have tried to get it.
constexpr const char* kFixedPort = R"(
import os, socket, time
server = socket.socket()
try:
    server.bind(("127.0.0.1", 7000))
    server.listen()
    socket.create_connection(("127.0.0.1", 7000))
finally:
    run = int(os.environ["FOSTER_RUN"])
    os.mkdir(f"tried/{run}-as-{os.getuid()}")
    while len(os.listdir("tried")) < (run + 3) // 4 * 4:
        time.sleep(0.01)
)";

class RepeatingOnAPort : public Repeating {
 protected:
  RepeatingOnAPort() {
    options_.private_network = true;
    options_.environment = {"TMPDIR=" + home_.path()};
    home_.Write("test.py", kFixedPort);
    Shell(
        absl::StrCat("cd ", home_.path(), "; mkdir tried; chmod 777 . tried"));
  }

  // What a command starts with to run with no privilege.
  static std::string AsPlainUser() {
    return "setpriv --reuid 65534 --regid 65534 --clear-groups ";
  }
};

TEST_F(RepeatingOnAPort, ParallelRunsCollideByDefault) {
  EXPECT_THAT(Complete("foster repeat -n 4 -j 4 -- python3 test.py", 1).out(),
              HasSubstr("3 x OSError: [Errno #] Address already in use"));
}

TEST_F(RepeatingOnAPort, PrivateNetworkKeepsThemApart) {
  Complete("foster repeat -n 8 -j 4 --private-network -- python3 test.py");
}

TEST_F(RepeatingOnAPort, PrivateNetworkNeedsNoPrivilege) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  SKIP_UNLESS(Shell(AsPlainUser() + "unshare -Un true").status == 0,
              "a plain user may not make user namespaces here");
  Complete(AsPlainUser() +
           "foster repeat -n 8 -j 4 --private-network -- python3 test.py");
  EXPECT_THAT(ListDirectory(Open(home_ / "tried", O_RDONLY)),
              Contains("8-as-65534"));
}

TEST_F(Repeating, RefusedNetworkIsAnErrorWithItsRemedy) {
  options_.before_exec = [] { RefuseSystemCalls({SYS_unshare}, EPERM); };
  const Sandbox& foster =
      Complete("foster repeat -j 4 --private-network -- touch ran", 125);
  EXPECT_EQ(CountOf(foster.err(), "allow user namespaces"), 1);
  EXPECT_NE(access((home_ / "ran").c_str(), F_OK), 0);
}

TEST_F(Repeating, RunsThatOutliveTheTimeoutHangHoweverManyStartAtOnce) {
  EXPECT_THAT(
      Complete("foster repeat -n 100 -j 100 --timeout 100ms -- sleep 0.3", 1)
          .out(),
      testing::ContainsRegex("hang +100 "));
}

// This is what a slow removal of another run's files used to amount to.
TEST_F(Repeating, RunIsReadAndTimedWhileRepeatItselfIsHeldUp) {
  Sandbox& foster =
      Launch(Command("-n 2 -j 2 --timeout 3s --keep kept",
                     "mkfifo go$FOSTER_RUN; read < go$FOSTER_RUN; seq 100000"));
  ASSERT_TRUE(Eventually([this] {
    return access((home_ / "go1").c_str(), F_OK) == 0 &&
           access((home_ / "go2").c_str(), F_OK) == 0;
  }));
  foster.Signal(SIGSTOP);
  Open(home_ / "go1", O_WRONLY);
  ASSERT_TRUE(foster.Await([&] { return foster.Named("bash").empty(); }));
  foster.Signal(SIGCONT);
  EXPECT_EQ(foster.Wait(), 1);
  EXPECT_THAT(ListDirectory(Open(home_ / "kept", O_RDONLY)),
              ElementsAre("run-2"));
}

TEST_F(Repeating, RunThatKillsItsKeeperSpoilsNoOther) {
  const Json::Value report = Repeat(
      "-n 4", "[ $FOSTER_RUN != 2 ] || { kill -9 $PPID; sleep 600; }", 1);
  EXPECT_EQ(report["pass"], 3);
  EXPECT_THAT(Strings(report["groups"][0]["causes"]), ElementsAre("lost"));
}

// The scheduler may share the processors out by session.
TEST_F(Repeating, EachBusyProcessHasASessionOfItsOwn) {
  Sandbox& foster = Launch(Command("--load 2", "exec victim pause"));
  EXPECT_TRUE(foster.Await([&] {
    std::set<pid_t> sessions = {getsid(foster.pid())};
    for (const SeenProcess& busy : foster.Named("foster-load"))
      sessions.insert(getsid(busy.pid));
    return sessions.size() == 3;
  }));
}

// qemu-user refuses this call, and then an orphan passes its keeper by.
TEST_F(Repeating, WithoutSubreapersItCannotTellWhetherRunsLeak) {
  options_.mode = Mode::kPid1;
  options_.before_exec = [] { RefuseSystemCalls({SYS_prctl}, EINVAL); };
  const Sandbox& foster = Complete(Command("-n 3", "setsid sleep 600 &"));
  EXPECT_EQ(CountOf(foster.err(), "cannot become a subreaper"), 1);
  EXPECT_THAT(foster.out(), HasSubstr("cannot tell whether any leaked"));
  EXPECT_THAT(foster.out(), Not(HasSubstr("went wrong")));
  const Json::Value report = ReadJson(Slurp(home_ / "report"));
  EXPECT_TRUE(report.isMember("leak") && report["leak"].isNull());
}

TEST_F(Repeating, RunsThatFailOnlyBesideEachOtherAreNamedSo) {
  // The lock's holder keeps it until all eight have tried.
  const Json::Value report = Repeat(
      "-n 8 -j 8 --keep kept",
      "mkdir lock; got=$?; touch tried$FOSTER_RUN; [ $got = 0 ] || exit 1; "
      "until [ $(ls tried* | wc -l) = 8 ]; do sleep 0.01; done; rmdir lock",
      1);
  EXPECT_EQ(report["runs"], 8);
  EXPECT_EQ(report["fail"], 7);
  EXPECT_EQ(report["only_in_parallel"], true);
  EXPECT_THAT(text_, HasSubstr("only beside each other"));
}

TEST_F(Repeating, RunThatFailsAloneTooIsAFlakeAndIsCountedOnce) {
  const Json::Value report =
      Repeat("-n 8 -j 4 --keep kept", "echo >>ran; [ $FOSTER_RUN = 1 ]", 1);
  EXPECT_EQ(report["fail"], 7);
  EXPECT_EQ(report["only_in_parallel"], false);
  EXPECT_THAT(text_, Not(HasSubstr("-j 1")));
  EXPECT_EQ(Slurp(home_ / "ran").size(), 9);
  EXPECT_THAT(ListDirectory(Open(home_ / "kept", O_RDONLY)), SizeIs(7));
}

TEST_F(Repeating, RunsShareAKeeperAndNothingElse) {
  Repeat("-n 6",
         "set -e; echo $PPID >>keepers; echo $TMPDIR >>directories; "
         "[ -z \"$(ls -A $TMPDIR)\" -a $(stat -c %a $TMPDIR) = 1777 ]; "
         "[ $FOSTER_RUN != 3 ] || touch $TMPDIR/left; chmod 700 $TMPDIR",
         0);
  EXPECT_EQ(Shell("cd " + home_.path() +
                  "; for f in keepers directories; do sort -u $f | wc -l; done")
                .output,
            "1\n6\n");
}

TEST_F(Repeating, SendReachesTheWholeGroupUnlessAModeIsGiven) {
  const std::string flags = "-n 1 --send USR1 --after-output up --timeout 1s ";
  const std::string script =
      "exec victim count USR1 fork [ count USR1 say up await ] reap";
  EXPECT_EQ(Repeat(flags, script, 0)["pass"], 1);
  EXPECT_EQ(Repeat(flags + "--kill-mode leader", script, 1)["hang"], 1);
}

}  // namespace
}  // namespace foster
