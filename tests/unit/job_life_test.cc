// The ladder and a job's life, on a hand-moved clock.
#include "reaper/job/job_life.h"

#include <gmock/gmock.h>

#include <random>

#include "absl/algorithm/container.h"
#include "config/values/time_span.h"

namespace foster {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr absl::Time kStart = absl::UnixEpoch();

class Life : public testing::Test {
 protected:
  JobLife& life() { return life_ ? *life_ : life_.emplace(job_, now_); }

  void Note(const Actions& actions) {
    for (const Action action : actions) {
      const std::string when = "@" + FormatTimeSpan(now_ - kStart);
      if (action == Action::kTakeStep)
        story_.push_back(StepName(life().step()) + when);
      if (action == Action::kResumeStep)
        story_.push_back("resume " + StepName(life().step()) + when);
      if (action == Action::kNameLeaks) story_.push_back("leak" + when);
      if (action == Action::kReportSlow) story_.push_back("slow" + when);
      if (action == Action::kExamine) story_.push_back("examine" + when);
      if (action == Action::kEnd)
        story_.push_back(std::string(OutcomeName(life().End(now_).outcome)) +
                         when);
    }
  }

  // Moves the clock from deadline to deadline.
  void RunUntil(const char* time) {
    const absl::Time until = kStart + *ParseTimeSpan(time);
    while (life().NextDeadline() <= until)
      Note(life().Tick(now_ = std::max(now_, life().NextDeadline())));
    now_ = until;
  }

  void Stop(const StopOrder& order = {}) { Note(life().Stop(now_, order)); }
  void Empty() { Note(life().ChildrenSeen(now_, false)); }
  void LeaderLeavesOthers(bool by_signal = false) {
    Note(life().LeaderEnded(now_, by_signal));
    Note(life().ChildrenSeen(now_, true));
  }

  JobSettings job_;
  absl::Time now_ = kStart;
  Words story_;

 private:
  std::optional<JobLife> life_;
};

TEST_F(Life, RunningJobHasNoDeadline) {
  EXPECT_EQ(life().NextDeadline(), absl::InfiniteFuture());
}

TEST_F(Life, EachStepGetsItsTimeThenKillThenGivingUp) {
  job_.stop_ladder = *ParseSteps("wait:10s,QUIT:20s,TERM");
  Stop();
  RunUntil("1h");
  EXPECT_THAT(story_,
              ElementsAre("wait@0s", "QUIT@10s", "slow@15s", "TERM@30s",
                          "examine@119.95s", "KILL@120s", "unreapable@125s"));
  EXPECT_FALSE(life().End(now_).empty);
}

TEST_F(Life, EmptyJobEndsAtOnceAndDisarmsTheKill) {
  Stop();
  RunUntil("300ms");
  Empty();
  EXPECT_EQ(life().End(now_).stop_time, absl::Milliseconds(300));
  RunUntil("1h");
  EXPECT_THAT(story_, ElementsAre("TERM@0s", "stopped@300ms"));
}

TEST_F(Life, OnlyKillCountsAsKilledAndComesWithOneReport) {
  job_.role = JobRole::kSpawned;
  Stop();
  RunUntil("6s");
  Empty();
  EXPECT_THAT(story_,
              ElementsAre("TERM@0s", "examine@4.95s", "KILL@5s", "killed@6s"));
}

TEST_F(Life, SecondStopCanOnlyShortenTheDeadline) {
  job_.stop_ladder = *ParseSteps("INT:3s,TERM:1h");
  Stop();
  RunUntil("1s");
  Stop({.timeout = absl::Seconds(1)});
  Stop({.timeout = absl::Hours(2)});
  Stop();
  RunUntil("4s");
  EXPECT_THAT(story_, ElementsAre("INT@0s", "examine@1.95s", "KILL@2s"));
}

TEST_F(Life, InfinityNeverKills) {
  job_.timeout_stop = absl::InfiniteDuration();
  Stop();
  RunUntil("1h");
  EXPECT_THAT(story_, ElementsAre("TERM@0s", "slow@5s"));
}

TEST_F(Life, ExecStepEndsWithItsCommand) {
  job_.exec_stop = {{"stop"}};
  Stop();
  RunUntil("1s");
  life().ExecStopEnded();
  Note(life().ChildrenSeen(now_, true));
  life().ExecStopEnded();
  Note(life().ChildrenSeen(now_, true));
  RunUntil("4s");
  EXPECT_THAT(story_, ElementsAre("exec@0s", "wait@1s", "TERM@3s"));
}

TEST_F(Life, LeftoversLingerAndThenGetOnlyTheSignalSteps) {
  job_.exec_stop = {{"stop"}};
  LeaderLeavesOthers();
  RunUntil("1s");
  Empty();
  EXPECT_THAT(story_, ElementsAre("leak@500ms", "TERM@500ms", "exited@1s"));
}

TEST_F(Life, FollowedDaemonIsNoLeakAndStillHasItsTimeLimit) {
  job_.linger = absl::InfiniteDuration();
  job_.runtime_max = absl::Hours(1);
  LeaderLeavesOthers();
  RunUntil("1h");
  Empty();
  EXPECT_THAT(story_, ElementsAre("TERM@3600s", "stopped@3600s"));
  EXPECT_EQ(life().limit_hit(), JobLife::Limit::kRuntime);
}

TEST_F(Life, LeaderThatDiesOfAForwardedSignalResumesAtKillSignal) {
  job_.exec_stop = {{"stop"}};
  LeaderLeavesOthers(true);
  EXPECT_THAT(story_, ElementsAre("resume TERM@0s"));
  EXPECT_EQ(life().KillTime(), kStart + absl::Seconds(90));
}

TEST_F(Life, LeaderModeReachesAdoptedOnlyAfterTheLeaderAndItsPause) {
  job_.kill_mode = KillMode::kLeader;
  Stop();
  RunUntil("2s");
  EXPECT_FALSE(life().ReachesAdopted(now_));
  LeaderLeavesOthers();
  EXPECT_FALSE(life().ReachesAdopted(now_ + absl::Milliseconds(499)));
  EXPECT_TRUE(life().ReachesAdopted(now_ + absl::Milliseconds(500)));
}

TEST_F(Life, ReadinessDisarmsTheStartTimeout) {
  job_.ready_path = "socket";
  EXPECT_EQ(life().NextDeadline(), kStart + absl::Seconds(90));
  life().BecameReady();
  RunUntil("1h");
  EXPECT_THAT(story_, IsEmpty());
}

TEST(RandomLives, EndOnceAndNeverPutTheKillOff) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto some_time = [&random] {
      return absl::Milliseconds(random() % 3000);
    };
    const JobSettings job = {
        .timeout_stop = some_time() + absl::Milliseconds(1),
        .exec_stop = {Words(random() % 2, "stop")},
        .linger = random() % 3 == 0 ? absl::InfiniteDuration() : some_time(),
        .runtime_max = absl::Seconds(20),
        .pty = random() % 2 == 0};
    absl::Time now = kStart;
    JobLife life(job, now);
    bool leader_lives = true;
    Actions all;
    for (int turn = 0; !life.ended(); ++turn) {
      ASSERT_LT(turn, 5000);
      const absl::Time kill_time = life.KillTime();
      Actions actions;
      const auto event = random() % 40;
      if (event == 0 && std::exchange(leader_lives, false)) {
        actions = life.LeaderEnded(now, random() % 2 == 0);
      } else if (event == 1) {
        actions = life.Stop(now, {.timeout = some_time()});
      } else if (event == 2) {
        life.ExecStopEnded();
      } else if (event < 10 || life.NextDeadline() == absl::InfiniteFuture()) {
        actions = life.ChildrenSeen(now, leader_lives || random() % 20 != 0);
      } else {
        actions = life.Tick(now = std::max(now, std::min(life.NextDeadline(),
                                                         now + some_time())));
      }
      ASSERT_LE(life.KillTime(), kill_time);
      ASSERT_TRUE(now <= life.KillTime() || life.step().IsKill());
      all.insert(all.end(), actions.begin(), actions.end());
    }
    EXPECT_EQ(absl::c_count(all, Action::kEnd), 1);
    EXPECT_THAT(life.Stop(now, {}), IsEmpty());
    EXPECT_THAT(life.Tick(now + absl::Hours(1)), IsEmpty());
  }
}

TEST(JobStatuses, SuccessExitStatusMatchesCodesAndSignals) {
  JobSettings job;
  job.success_signals.Add(SIGTERM).Add(SIGKILL);
  EXPECT_EQ(JobStatus(job, {.signal = SIGTERM}, false), 0);
  EXPECT_EQ(JobStatus(job, {.code = 143}, false), 0);
  EXPECT_EQ(JobStatus(job, {.code = 15}, false), 15);
  EXPECT_EQ(JobStatus(job, {.code = 255}, false), 255);
  EXPECT_EQ(JobStatus(job, {.signal = SIGKILL}, true), 137);
  EXPECT_EQ(JobStatus(job, {}, true), 137);
}

}  // namespace
}  // namespace foster
