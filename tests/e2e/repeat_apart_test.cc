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

}  // namespace
}  // namespace foster
