// A stop is never late or lost, whatever else foster is asked or made to do.
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "reaper/os/clock.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

std::string Times(int count, const std::string& text) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

// Stops foster and its keeper for a scope, as a frozen cgroup would.
class Freeze {
 public:
  explicit Freeze(Sandbox& foster)
      : foster_(foster), keepers_(foster.Named("foster-keeper")) {
    foster.Signal(SIGSTOP);
    // Otherwise foster would continue the keeper.
    EXPECT_TRUE(foster.AwaitState("foster", 'T'));
    for (const SeenProcess& keeper : keepers_) kill(keeper.pid, SIGSTOP);
    EXPECT_TRUE(foster.AwaitState("foster-keeper", 'T', keepers_.size()));
  }
  ~Freeze() {
    for (const SeenProcess& keeper : keepers_) kill(keeper.pid, SIGCONT);
    foster_.Signal(SIGCONT);
  }

 private:
  Sandbox& foster_;
  std::vector<SeenProcess> keepers_;
};

class Floods : public FosterTest {
 protected:
  Sandbox& ServeDeafDaemons(int count) {
    Sandbox& foster =
        Serve("--timeout-stop 300ms -- victim ignore TERM count USR1 " +
              Times(count, "daemon [ pause ] ") + "say up pause");
    EXPECT_TRUE(foster.AwaitOut("up"));
    return foster;
  }

  static void ExpectStopOnTime(Sandbox& foster) {
    ExpectCleanStop(foster, 137);
    ExpectKillAfter(foster, absl::Milliseconds(300));
  }
};

TEST_F(Floods, StopOvertakesSignalRequests) {
  Sandbox& foster = ServeDeafDaemons(500);
  SendRaw(control(), Times(1000, "signal main USR1\n"));
  Do("list");
  ExpectStopOnTime(foster);
}

TEST_F(Floods, StopOvertakesExplanationsAndEachIsStillAnswered) {
  Sandbox& foster = ServeDeafDaemons(500);
  std::list<ReplyFifo> clients;
  for (int i = 0; i < 200; ++i)
    clients.emplace_back(control()).Send("explain main");
  Do("list");
  ExpectStopOnTime(foster);
  EXPECT_EQ(clients.back().Await(foster)["ok"], true);
}

TEST_F(Floods, StopIsNotDroppedBehindExplanationsWhoseClientsLeft) {
  Sandbox& foster = ServeDeafDaemons(150);
  // The keeper cannot answer meanwhile, so the requests would pile up.
  const pid_t keeper = foster.Named("foster-keeper").at(0).pid;
  ASSERT_EQ(ptrace(PTRACE_SEIZE, keeper, 0, 0), 0);
  ptrace(PTRACE_INTERRUPT, keeper, 0, 0);
  waitpid(keeper, nullptr, 0);
  for (int batch = 0; batch < 130; ++batch) {
    const ReplyFifo leaving(control());
    SendRaw(control(), Times(200, "@" + leaving.name() + " explain main\n"));
    Do("list");
  }
  ptrace(PTRACE_DETACH, keeper, 0, 0);
  EXPECT_THAT(foster.Events("refused"), IsEmpty());
  ExpectStopOnTime(foster);
}

IN_EVERY_WAY(Deadlines);

TEST_P(Deadlines, ExplanationOfManyDescriptorsDoesNotDelayKill) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  options_.before_exec = [most = limit.rlim_max] {
    const rlimit raised = {most, most};
    setrlimit(RLIMIT_NOFILE, &raised);
  };
  Sandbox& foster =
      Start(absl::StrCat("--timeout-stop 300ms -- sh -c 'trap \"\" TERM; sleep "
                         "600 | victim descriptors 19000 ",
                         Times(64, "fork [ say up read ] "), "pause'"));
  ASSERT_TRUE(foster.AwaitOut("up", 64));
  ExpectCleanStop(foster, 137);
  ExpectKillAfter(foster, absl::Milliseconds(300));
  EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "killed");
}

TEST_P(Deadlines, ExitThatCameWhileFosterWasStoppedBeatsTheTimer) {
  Sandbox& foster = Start("--runtime-max 2s -- victim count USR1 say up await");
  ASSERT_TRUE(foster.AwaitOut("up"));
  const absl::Time past_the_limit = Now() + absl::Seconds(2);
  {
    const Freeze frozen(foster);
    kill(foster.Named("victim").at(0).pid, SIGUSR1);
    ASSERT_TRUE(foster.AwaitState("victim", 'Z'));
    absl::SleepFor(past_the_limit - Now());
  }
  EXPECT_EQ(foster.Wait(), 0);
}

TEST_P(Deadlines, TimeForWhichFosterWasStoppedDoesNotCountAgainstKill) {
  Sandbox& foster = Start("--timeout-stop 50ms -- victim ignore TERM " +
                          Times(400, "fork [ setpgid ") + "say up " +
                          Times(400, "pause ] ") + "pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  // Only its tracer can collect this one, so KILL is not done before the pause.
  const pid_t held = foster.Named("victim").at(1).pid;
  ASSERT_EQ(ptrace(PTRACE_SEIZE, held, 0, 0), 0);
  foster.Signal(SIGTERM);
  foster.AwaitEvent("stuck");
  {
    const Freeze frozen(foster);
    absl::SleepFor(absl::Milliseconds(5100));
  }
  // By the time that it waits again, foster has seen how late it is.
  EXPECT_TRUE(foster.AwaitState(
      GetParam().with_keeper ? "foster-keeper" : "foster", 'S'));
  waitpid(held, nullptr, __WALL);
  EXPECT_EQ(foster.Wait(), 137);
  EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "killed");
  EXPECT_THAT(foster.Processes(), IsEmpty());
}

}  // namespace
}  // namespace foster
