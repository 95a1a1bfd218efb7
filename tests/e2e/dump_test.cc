// The step `dump`, with Python and with stand-ins for a JVM. The real Go, JVM
// and test runners are in tests/programs/stacks_test.cc.
#include <sys/stat.h>

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

constexpr char kStuckPython[] = R"(import threading
def stuck_here():
    print("up", flush=True); threading.Event().wait()
stuck_here())";

constexpr char kLadder[] = "--stop-ladder dump,TERM ";

IN_EVERY_WAY(Dump);

TEST_P(Dump, CancelledJobIsExplainedAndThenShowsItsLine) {
  options_.needs_pidfds = true;
  home_.Write("stuck.py", kStuckPython);
  Sandbox& foster =
      Start(absl::StrCat(kLadder, "-- sh -c 'python3 stuck.py; sleep 300'"));
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 143);
  EXPECT_THAT(foster.err(),
              testing::ContainsRegex("holds up sh.*asking python3.* with "
                                     "ABRT.*stuck.py\", line 3 in stuck_here"));
  EXPECT_THAT(StepsTaken(foster), ElementsAre("dump", "TERM"));
}

class Dumping : public FosterTest {
 protected:
  Dumping() { options_.needs_pidfds = true; }

  // Stops `command` once it has said "up" `times` times, and returns the log.
  std::string LogOf(const std::string& command, size_t times = 1) {
    Sandbox& foster = Start(kLadder + command);
    EXPECT_TRUE(foster.AwaitOut("up", times));
    foster.Stop();
    EXPECT_THAT(foster.Processes(), IsEmpty());
    return foster.err();
  }

  // foster knows a JVM by the name of its program.
  void MakeJvm(const std::string& jcmd) {
    chmod(home_.path().c_str(), 0777);
    std::filesystem::copy_file("/bin/sh", home_ / "java");
    home_.Write("jcmd", "#!/bin/sh\n" + jcmd, 0755);
    home_.Write("Main",
                "trap 'echo got QUIT >&2' QUIT; echo up; while :; do sleep 300 "
                "& wait; done");
  }
};

TEST_F(Dumping, TimeLimitExplainsOnceAndLeavesNoCore) {
  home_.Write("stuck.py", kStuckPython);
  home_.Write("main.py", R"(import os, resource
resource.setrlimit(resource.RLIMIT_CORE, [resource.getrlimit(resource.RLIMIT_CORE)[1]] * 2)
if os.fork() == 0: exec(open("stuck.py").read())
print("core:", os.WCOREDUMP(os.wait()[1])))");
  Sandbox& foster = Complete(
      absl::StrCat("foster --runtime-max 3s ", kLadder, "-- python3 main.py"),
      124);
  EXPECT_THAT(foster.out(), HasSubstr("core: False"));
  EXPECT_EQ(CountOf(foster.err(), "holds up"), 1);
}

TEST_F(Dumping, AsksAFewAtMostAndSparesAServerBesideThem) {
  home_.Write("stuck.py", kStuckPython);
  home_.Write("server.py", R"(import signal, socket, sys
signal.signal(signal.SIGTERM, lambda *_: sys.exit("server stopped in order"))
server = socket.create_server(("127.0.0.1", 0)); print("up", flush=True); server.accept())");
  options_.private_network = true;
  const std::string log = LogOf(
      "-- sh -c '(python3 server.py &); for i in 1 2 3 4 5 6; do python3 "
      "stuck.py & done; wait'",
      7);
  EXPECT_EQ(CountOf(log, "in stuck_here"), 4);
  EXPECT_THAT(log, HasSubstr("not asking 2 more"));
  EXPECT_THAT(log, HasSubstr("server stopped in order"));
}

TEST_F(Dumping, StacksThatGoToAFileWithNoNameReachTheLog) {
  home_.Write("stuck.py", kStuckPython);
  EXPECT_THAT(LogOf("-- sh -c 'exec 2> gone; rm gone; exec python3 stuck.py'"),
              HasSubstr("in stuck_here"));
}

TEST_F(Dumping, PythonWithNoHandlerIsNotEnded) {
  home_.Write("stuck.py", kStuckPython);
  Sandbox& foster = Start(absl::StrCat(kLadder, "-- python3 -E stuck.py"));
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 143);
  EXPECT_THAT(foster.err(), HasSubstr("has no handler for ABRT"));
}

TEST_F(Dumping, TargetThatDoesNotAnswerIsLeftToTheNextStep) {
  home_.Write("deaf.py", R"(import signal, time
signal.signal(signal.SIGABRT, lambda *_: None); print("up", flush=True); time.sleep(300))");
  Sandbox& foster = Start(absl::StrCat(kLadder, "-- python3 deaf.py"));
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 143);
  EXPECT_THAT(foster.err(), HasSubstr("has not answered in time"));
}

TEST_F(Dumping, ToolHasTheTargetsUserAndNoVariablesAndItsOutputStaysText) {
  SKIP_UNLESS(IsRoot(), "it needs other users");
  MakeJvm(
      R"(echo "as $(id -u):$(id -G) $2 [$SECRET]"; grep CapEff /proc/self/status; printf '\033[2J\n')");
  options_.environment = {"SECRET=hunter2"};
  const std::string log = LogOf("--user 77:88 -- ./java Main");
  EXPECT_THAT(log, HasSubstr("as 77:88 Thread.print []"));
  EXPECT_THAT(log, testing::ContainsRegex("CapEff: +0+\n"));
  EXPECT_THAT(log, HasSubstr("\\x1b[2J"));
  EXPECT_THAT(log, Not(HasSubstr("got QUIT")));
}

TEST_F(Dumping, QuitStandsInForAToolThatFails) {
  MakeJvm("exit 1");
  EXPECT_THAT(LogOf("-- ./java Main"),
              testing::ContainsRegex("jcmd got no answer.*got QUIT"));
}

TEST_F(Dumping, ToolThatHangsDelaysNoDeadline) {
  MakeJvm("exec sleep 600");
  Sandbox& foster = Start("--stop-ladder dump:2s,TERM -- ./java Main");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 143);
  EXPECT_THAT(foster.err(), HasSubstr("with jcmd"));
  const std::vector<Json::Value> steps = foster.Events("step");
  ASSERT_THAT(steps, SizeIs(2));
  EXPECT_LT(TimeOf(steps[1]) - TimeOf(steps[0]), absl::Seconds(2) + kLateness);
}

}  // namespace
}  // namespace foster
