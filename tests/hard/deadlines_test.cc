// A stop is never late or lost, whatever else foster is asked or made to do.
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "reaper/os/clock.h"
#include "tests/hard/injection.h"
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

using Freezes = FosterTest;

// The second waitid ends a look for children. Its stall stands for a freeze.
TEST_F(Freezes, ExitThatCameJustAfterALookBeatsTheTimer) {
  SKIP_UNLESS_STRACE();
  Sandbox& foster = Start(
      "--strict --timeout-stop 600ms -- victim count TERM say up await sleep "
      "300");
  ASSERT_TRUE(foster.AwaitOut("up"));
  const Injection freeze(foster.pid(), "waitid", "delay_exit=1500000:when=2");
  EXPECT_EQ(foster.Stop(), 0);
  EXPECT_THAT(StepsTaken(foster), ElementsAre("TERM"));
}

// The stall stands for the dying, who can crowd foster off the processors.
TEST_F(Freezes, EventOfKillHasTheTimeAtWhichItWasSent) {
  SKIP_UNLESS_STRACE();
  // With no earlier step there is no helper, so the first kill is the job's.
  Sandbox& foster = Start("--stop-ladder KILL -- victim say up pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  const Injection freeze(foster.pid(), "kill", "delay_exit=1500000:when=1");
  const absl::Time asked = absl::Now();
  EXPECT_EQ(foster.Stop(), 137);
  EXPECT_LE(TimeOf(foster.AwaitEvent("step")) - asked, kLateness);
}

TEST_P(Deadlines, TimeForWhichFosterWasStoppedDoesNotCountAgainstKill) {
  Sandbox& foster = Start("--timeout-stop 50ms -- victim ignore TERM " +
                          Times(40, "fork [ setpgid ") + "say up " +
                          Times(40, "pause ] ") + "pause");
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

TEST_P(Deadlines, DeathsThatAreNotByKillDoNotRenewThePatience) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  Sandbox& foster = Launch(WithJobOutOfReach(
      home_, "--events fd:3 --stop-within 200ms",
      "sh -c 'echo up; while :; do (true &); sleep 0.5; done'"));
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGTERM);
  EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "unreapable");
  EXPECT_TRUE(foster.AwaitErr("KILL has not ended it in 5s"));
}

TEST_P(Deadlines, DeathByKillRenewsThePatience) {
  Sandbox& foster = Start(
      "--stop-ladder KILL -- victim daemon [ name held "
      "say up pause ] daemon [ name held say up pause ] pause");
  ASSERT_TRUE(foster.AwaitOut("up", 2));
  const std::vector<SeenProcess> held = foster.Named("held");
  {
    const Hold last(held.at(0).pid);
    {
      const Hold first(held.at(1).pid);
      foster.Signal(SIGTERM);
      foster.AwaitEvent("stuck");
      absl::SleepFor(absl::Seconds(3));
    }
    absl::SleepFor(absl::Seconds(3));
  }
  EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "killed");
}

// Without the budget, this reader would hold foster for 2.5s.
TEST_P(Deadlines, BudgetCoversTheLastFlushOfEvents) {
  // The events that hold this word are more than their slow reader can take.
  options_.environment.push_back("PADDING=" + std::string(100'000, 'x'));
  Sandbox& foster = Launch(
      "sh -c 'mkfifo ev; exec 5<>ev; (trap \"\" TERM; until test -e up; do "
      "sleep 0.1; done; "
      "while dd bs=4096 count=1 status=none <&5 >>got; do sleep 0.2; done) & "
      "exec foster --linger 0 --stop-within 300ms --events ev -- victim ignore "
      "TERM append up say up pause $PADDING 5<&-'");
  ASSERT_TRUE(foster.AwaitOut("up"));
  const absl::Time asked = Now();
  EXPECT_EQ(foster.Stop(), 137);
  EXPECT_LE(Now() - asked, absl::Milliseconds(300) + kLateness);
  EXPECT_THAT(foster.err(), HasSubstr("dropped the last events"));
}

TEST_F(Floods, StopCancelsAWaitingSignalThatWouldSuspendTheJob) {
  Sandbox& foster = Serve();
  Do("spawn j -- " + kSlow);
  ASSERT_TRUE(foster.AwaitOut("up"));
  SendRaw(control(), "signal j STOP\nclose j\n");
  EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "stopped");
}

TEST_F(Floods, BudgetHoldsForAKeeperThatDiesBeforeItHasReadIt) {
  Sandbox& foster = Serve("--stop-within 500ms -- " + kDeaf);
  ASSERT_TRUE(foster.AwaitOut("up"));
  {
    const pid_t keeper = foster.Named("foster-keeper").at(0).pid;
    const Hold unread(keeper);
    foster.Signal(SIGTERM);
    foster.AwaitEvent("signal");
    kill(keeper, SIGKILL);
  }
  EXPECT_EQ(foster.Wait(), 125);
  ExpectKillAfter(foster, absl::Milliseconds(500));
}

}  // namespace
}  // namespace foster
