// No stranger, nobody twice and nobody missed, whatever the processes do.
#include "reaper/signal/signaller.h"

#include <gmock/gmock.h>

#include "tests/unit/fake_process_table.h"

namespace foster {
namespace {

class RandomJob {
 public:
  RandomJob(unsigned seed, KillMode mode)
      : table_(seed), signaller_(table_, mode), mode_(mode) {
    signaller_.SetLeader(table_.StartLeader());
    Stir(seed % 80);
  }

  void Forward() {
    for (const auto kind : {Round::Kind::kForwarded, Round::Kind::kRequested}) {
      table_.ForgetCopies(SIGQUIT);
      Stir(5);
      signaller_.Forward(SIGQUIT, kind);
      if (signaller_.leader() != 0) ExpectReached(signaller_.leader(), SIGQUIT);
    }
  }

  // The leader dies of the forwarded QUIT, and those who had it are draining.
  void Drain() {
    if (signaller_.leader() == 0) return signaller_.BeginStep(SIGTERM);
    table_.Exit(signaller_.leader());
    Stir(0);
    signaller_.NoteFatalForward(SIGQUIT);
    signaller_.BeginStep(SIGTERM);
    for (int look = 0; look < 4; ++look) {
      signaller_.Reach({.spares_drainers = true});
      for (auto& [pid, entry] : table_.all())
        EXPECT_LE(entry.got[SIGQUIT] + entry.got[SIGTERM], 1);
      Stir(6);
    }
  }

  void BeginStop() {
    signaller_.BeginStep(SIGTERM);
    const pid_t leader = signaller_.leader();
    const bool group = mode_ == KillMode::kGroup;
    signaller_.Reach({group ? Audience::kLeadersGroup : Audience::kLeader});
    for (auto& [pid, entry] : table_.all()) {
      const bool due = pid == leader || (group && entry.group == leader);
      EXPECT_EQ(entry.got[SIGTERM], due ? 1 : 0) << pid;
    }
    Stir(10);
  }

  // Children end one by one, so in time each descendant becomes a child.
  void FinishStop() {
    for (int look = 0; !table_.ListChildren()->empty(); ++look) {
      signaller_.Reach({});
      // A pid that was reused just after the signal waits for the next look.
      table_.PassTime();
      signaller_.Reach({});
      const std::vector<pid_t> children = *table_.ListChildren();
      for (const pid_t pid : children) ExpectReached(pid, SIGTERM);
      table_.Exit(children[look % children.size()]);
      Stir(look < 20 ? 6 : 0);
    }
  }

  void Kill() {
    while (!table_.ListChildren()->empty()) {
      signaller_.KillAll();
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

  void ExpectReached(pid_t pid, int signal) {
    EXPECT_GT(table_.all()[pid].got[signal], 0) << pid << " missed " << signal;
  }

  FakeProcessTable table_;
  Signaller signaller_;
  KillMode mode_;
};

void ForManySeeds(const std::function<void(RandomJob&)>& story) {
  for (unsigned seed = 0; seed < 1500 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomJob job(seed, seed % 4 == 0 ? KillMode::kLeader : KillMode::kGroup);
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

TEST(RandomSignalling, DrainersAreSparedAndLaterReachedOnce) {
  ForManySeeds([](RandomJob& job) {
    job.Forward();
    job.Drain();
    job.FinishStop();
  });
}

TEST(RandomSignalling, KillEmptiesTheJobAndReachesNoStranger) {
  ForManySeeds([](RandomJob& job) { job.Kill(); });
}

}  // namespace
}  // namespace foster
