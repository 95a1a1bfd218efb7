// No stranger, nobody twice, nobody missed and nobody left stopped, whatever
// the processes do.
#include "reaper/signal/signaller.h"

#include <gmock/gmock.h>

#include "reaper/proc/proc_fs.h"
#include "tests/unit/fake_process_table.h"

namespace foster {
namespace {

int CountStopped(FakeProcessTable& table) {
  return absl::c_count_if(table.all(), [](const auto& one) {
    return one.second.stopped && !one.second.zombie;
  });
}

class RandomJob {
 public:
  RandomJob(unsigned seed, KillMode mode)
      : table_(seed), job_{.kill_mode = mode}, signaller_(table_, job_) {
    signaller_.SetLeader(table_.StartLeader());
    Stir(seed % 80);
  }

  void Forward() {
    signaller_.Forward(SIGQUIT, Now());
    // A forwarded signal takes no note of who is in the group.
    if (job_.kill_mode != KillMode::kGroup) Stir(3);
    Settle();
  }

  // The leader dies of the forwarded QUIT, and those who had it are draining.
  void Drain() {
    if (signaller_.leader() == 0) return BeginStop();
    table_.Exit(signaller_.leader());
    Stir(0);
    signaller_.NoteFatal(SIGQUIT, false);
    signaller_.BeginStep(SIGTERM, true, Now());
    for (int look = 0; look < 4; ++look) {
      Settle();
      for (auto& [pid, entry] : table_.all()) {
        if (!entry.is_shell) {
          EXPECT_LE(entry.got[SIGQUIT] + entry.got[SIGTERM], 1);
        }
      }
      Stir(6);
    }
  }

  void BeginStop() {
    const pid_t leader = signaller_.leader();
    signaller_.BeginStep(SIGTERM, true, Now());
    if (leader != 0 && job_.kill_mode != KillMode::kAuto) {
      for (auto& [pid, entry] : table_.all()) {
        const bool in_group =
            job_.kill_mode == KillMode::kGroup && entry.group == leader;
        EXPECT_EQ(entry.got[SIGTERM], pid == leader || in_group ? 1 : 0) << pid;
      }
    }
    for (const Stage stage : {Stage::kEarly, Stage::kLate}) {
      Stir(5);
      signaller_.SetStage(stage);
      Settle();
    }
  }

  // Children end one by one, so in time each descendant becomes a child.
  void FinishStop() {
    signaller_.SetStage(Stage::kLastCall);
    for (int look = 0; !table_.ListChildren()->empty(); ++look) {
      Settle();
      const std::vector<pid_t> children = *table_.ListChildren();
      for (const pid_t pid : children) ExpectReached(pid, SIGTERM);
      table_.Exit(children[look % children.size()]);
      Stir(look < 20 ? 6 : 0);
    }
  }

  void Kill() {
    while (!table_.ListChildren()->empty()) {
      signaller_.SendToAll(SIGKILL);
      for (const pid_t pid : table_.ProbeChildren())
        ExpectReached(pid, SIGKILL);
      for (auto& [pid, entry] : std::map(table_.all())) {
        if (entry.got.contains(SIGKILL) && !entry.stranger) table_.Exit(pid);
      }
      Stir(2);
    }
  }

  void ExpectNoHarm() {
    EXPECT_EQ(table_.strangers_signalled(), 0);
    EXPECT_LE(table_.most_copies(SIGQUIT), 1);
    EXPECT_LE(table_.most_copies(SIGTERM), 1);
  }

 private:
  void Stir(unsigned times) {
    for (unsigned turn = 0; turn <= times; ++turn) {
      if (turn > 0) table_.Stir();
      for (const pid_t pid : table_.ReapZombies()) signaller_.Forget(pid);
    }
  }

  // Each turn takes a pause one shell further down.
  void Settle() {
    for (int turn = 0; turn < 24; ++turn) signaller_.Proceed(Now());
    EXPECT_EQ(CountStopped(table_), 0);
  }

  void ExpectReached(pid_t pid, int signal) {
    EXPECT_GT(table_.all()[pid].got[signal], 0) << pid << " missed " << signal;
  }

  FakeProcessTable table_;
  JobSettings job_;
  Signaller signaller_;
};

void ForManySeeds(const std::function<void(RandomJob&)>& story) {
  constexpr KillMode kModes[] = {KillMode::kAuto, KillMode::kAuto,
                                 KillMode::kGroup, KillMode::kLeader};
  for (unsigned seed = 0; seed < 1500 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomJob job(seed, kModes[seed % std::size(kModes)]);
    story(job);
    job.ExpectNoHarm();
  }
}

TEST(RandomSignalling, StepReachesEachProcessOnceAndNoStranger) {
  ForManySeeds([](RandomJob& job) {
    job.Forward();
    job.BeginStop();
    job.FinishStop();
  });
}

TEST(RandomSignalling, ThoseWhoHadTheFatalSignalAreSparedAndLaterReachedOnce) {
  ForManySeeds([](RandomJob& job) {
    job.Forward();
    job.Drain();
    job.FinishStop();
  });
}

TEST(RandomSignalling, KillEmptiesTheJobAndReachesNoStranger) {
  ForManySeeds([](RandomJob& job) { job.Kill(); });
}

// A shell with a trap, whose child is held.
class WayOutOfThePause : public testing::Test {
 protected:
  WayOutOfThePause() {
    table_.all()[shell_].is_shell = table_.all()[shell_].has_handlers = true;
    server().is_shell = false;
    server().has_handlers = true;
    signaller_.SetLeader(shell_);
    signaller_.BeginStep(SIGTERM, true, Now());
    EXPECT_TRUE(server().stopped);
  }
  ~WayOutOfThePause() override { EXPECT_EQ(CountStopped(table_), 0); }

  FakeProcessTable::Entry& server() { return table_.all()[server_]; }

  FakeProcessTable table_{1};
  const pid_t shell_ = table_.StartLeader();
  const pid_t server_ = table_.Fork(shell_);
  JobSettings job_;
  Signaller signaller_{table_, job_};
};

TEST_F(WayOutOfThePause, TrapIsPutOff) {
  signaller_.Proceed(Now());
  EXPECT_EQ(server().got[SIGTERM], 1);
}

TEST_F(WayOutOfThePause, ShellDies) {
  table_.Exit(shell_);
  signaller_.Proceed(Now());
  EXPECT_EQ(server().got[SIGTERM], 0) << "the shell is not reaped yet";
}

TEST_F(WayOutOfThePause, StepsDeadlinePasses) {
  signaller_.EndStep();
  EXPECT_EQ(table_.all()[shell_].got[SIGTERM], 1);
}

TEST_F(WayOutOfThePause, ShellNeverSettles) {
  table_.all()[shell_].stopped = true;
  server().stopped = false;  // As one that sleeps in the kernel.
  signaller_.Proceed(Now());
  EXPECT_EQ(table_.all()[shell_].got[SIGTERM], 0);
  signaller_.Proceed(Now() + TrapPause::kLongest);
  EXPECT_EQ(table_.all()[shell_].got[SIGTERM], 1);
  EXPECT_EQ(server().got[SIGCONT], 1);
}

TEST_F(WayOutOfThePause, SecondSignalWaitsItsTurn) {
  signaller_.Forward(SIGHUP, Now());
  EXPECT_EQ(table_.all()[shell_].got[SIGHUP], 0);
  signaller_.Proceed(Now());
  signaller_.Proceed(Now());
  EXPECT_EQ(server().got[SIGTERM], 1);
  EXPECT_EQ(server().got[SIGHUP], 1);
}

TEST_F(WayOutOfThePause, StormOfSignalsEndsIt) {
  for (int copy = 0; copy < 100; ++copy) signaller_.Forward(SIGRTMIN, Now());
  EXPECT_GT(table_.all()[shell_].got[SIGRTMIN], 0);
  signaller_.EndStep();
  EXPECT_EQ(table_.all()[shell_].got[SIGRTMIN], 100);
}

TEST_F(WayOutOfThePause, ReadFails) {
  table_.FailReads();
  signaller_.Proceed(Now());
  EXPECT_EQ(table_.all()[shell_].got[SIGTERM], 1);
  EXPECT_EQ(server().got[SIGTERM], 0) << "the shell is trusted";
}

TEST(KillDescendant, SparesAProcessThatOnlyHasTheSamePid) {
  KernelProcessTable table(nullptr);
  Process self = ReadProcess(getpid()).value();
  EXPECT_NE(table.KillDescendant(self, 0), ESRCH);
  --self.start_ticks;
  EXPECT_EQ(table.KillDescendant(self, 0), ESRCH);
}

TEST(ReadTree, TakesNoHandlerFromTheMaskOfAShellThatHasSinceRunExec) {
  struct ExecsWhileItIsRead : FakeProcessTable {
    using FakeProcessTable::FakeProcessTable;
    std::optional<Disposition> ReadDisposition(pid_t /*pid*/) override {
      return Disposition{.blocked = blocked};
    }
    Conduct ReadConduct(const Process& /*process*/,
                        const Disposition& /*disposition*/) override {
      blocked = after_exec;
      return {};
    }
    SignalSet blocked = kAllSignals;
    SignalSet after_exec;
  } table(1);
  const pid_t pid = table.StartLeader();
  EXPECT_FALSE(ReadTree(table, pid, SIGHUP).Handles(SIGHUP));
  table.blocked = table.after_exec = kAllSignals;
  EXPECT_TRUE(ReadTree(table, pid, SIGHUP).Handles(SIGHUP));
}

TEST(RecipientsOfASignal, AreKnownByPidAndStartTime) {
  const Process forked = {
      .pid = 5, .comm = "sh", .forked_without_exec = true, .start_ticks = 100};
  Recipients had(SIGTERM, 100);
  had.Add({forked});
  EXPECT_TRUE(had.Reached({.pid = 5, .pgid = 9, .start_ticks = 100}));
  EXPECT_FALSE(had.Reached({.pid = 5, .start_ticks = 300}));
  EXPECT_TRUE(had.StartedAfter({.pid = 5, .start_ticks = 300}));
  EXPECT_FALSE(had.ExecedAfter(forked));
  EXPECT_TRUE(had.ExecedAfter({.pid = 5, .comm = "sh", .start_ticks = 100}));
}

}  // namespace
}  // namespace foster
