// Processes that share foster's namespace, and belong to no job.
#include <sys/wait.h>

#include "tests/support/foster_test.h"

namespace foster {
namespace {

// As `docker exec` does it: with a session of its own, and its parent outside.
class Entered {
 public:
  Entered(const Sandbox& foster, const std::string& directory,
          const std::string& script)
      : parent_(fork()) {
    if (parent_ != 0) return;
    execlp(
        "nsenter", "nsenter", "--pid", "--target",
        std::to_string(foster.pid()).c_str(), "setsid", "sh", "-c",
        ("cd " + directory + "; exec " VICTIM_BINARY " " + script + " > said")
            .c_str(),
        nullptr);
    _exit(127);
  }
  ~Entered() {
    kill(parent_, SIGKILL);
    waitpid(parent_, nullptr, 0);
  }

 private:
  pid_t parent_;
};

class Outsiders : public FosterTest {
 protected:
  bool AwaitSaid(const std::string& text) {
    return Eventually([&] { return CountOf(Slurp(home_ / "said"), text) > 0; });
  }
};

// Its orphan becomes the job's, but the group that they share does not.
TEST_F(Outsiders, SessionThatEnteredIsNotSignalledThroughItsOrphan) {
  SKIP_UNLESS(IsRoot(), "entering a namespace needs root");
  Sandbox& foster = Start("--stop-on QUIT -- victim say up pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  const Entered exec(foster, home_.path(),
                     "fork [ fork [ count QUIT name orphan await report orphan "
                     "pause ] ] reap block QUIT name entered pause");
  ASSERT_TRUE(foster.AwaitState("entered", 'S'));
  ASSERT_TRUE(foster.AwaitState("orphan", 'S'));
  foster.Signal(SIGQUIT);
  ASSERT_TRUE(AwaitSaid("orphan got 1"));
  EXPECT_EQ(StatusLine(foster.Named("entered").at(0).pid, "ShdPnd"),
            "0000000000000000");
}

TEST_F(Outsiders, OneThatIsStoppedIsContinuedToHandleTheLastTerm) {
  SKIP_UNLESS(IsRoot(), "entering a namespace needs root");
  Sandbox& foster = Start("-- victim say up pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  const Entered exec(foster, home_.path(),
                     "fork [ count TERM name entered raise STOP await report "
                     "entered ] ignore TERM reap");
  ASSERT_TRUE(foster.AwaitState("entered", 'T'));
  EXPECT_EQ(foster.Stop(), 143);
  EXPECT_EQ(Slurp(home_ / "said"), "entered got 1\n");
}

TEST_F(Outsiders, ChildThatDiedBeforeFosterBeganIsReaped) {
  options_.before_exec = [] {
    if (fork() == 0) _exit(7);
    siginfo_t info{};
    waitid(P_ALL, 0, &info, WEXITED | WNOWAIT);
  };
  EXPECT_EQ(Start("--pause").AwaitEvent("reap")["code"], 7);
}

}  // namespace
}  // namespace foster
