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

template <typename Kind>
int CountActions(const Actions& actions) {
  return absl::c_count_if(actions, [](const Action& one) {
    return std::holds_alternative<Kind>(one);
  });
}

// Answers at once the actions that wait for the engine, and returns all of
// them.
Actions Settle(JobLife& life, Actions actions, bool output_stalls = false) {
  for (size_t next = 0; next < actions.size(); ++next) {
    const Actions one = {actions[next]};
    Actions more;
    if (output_stalls ? CountActions<action::DropOutput>(one) > 0
                      : CountActions<action::FinishOutput>(one) > 0) {
      more = life.OutputDone();
    }
    actions.insert(actions.end(), more.begin(), more.end());
  }
  return actions;
}

class Life : public testing::Test {
 protected:
  JobLife& life() {
    return life_ ? *life_ : life_.emplace(job_, TraitsOf(job_), now_);
  }

  void Note(const Actions& actions) {
    for (const Action& action : Settle(life(), actions, output_stalls_)) {
      const std::string when = "@" + FormatTimeSpan(now_ - kStart);
      if (const std::string told = Tell(action); !told.empty())
        story_.push_back(told + when);
      if (const auto* examine = std::get_if<action::Examine>(&action))
        examined_.push_back(FormatTimeSpan(examine->due - kStart) + when);
      if (const auto* look = std::get_if<action::LookAgain>(&action))
        NoteStage(look->stage, when);
    }
  }

  std::string Tell(const Action& action) {
    if (const auto* take = std::get_if<action::TakeStep>(&action))
      return StepName(take->step);
    if (std::holds_alternative<action::NoteFatalSignal>(action)) return "fatal";
    if (const auto* end = std::get_if<action::End>(&action)) {
      end_ = end->end;
      return std::string(OutcomeName(end_.outcome));
    }
    return std::holds_alternative<action::Kill>(action)            ? "KILL"
           : std::holds_alternative<action::ReportLeaks>(action)   ? "leak"
           : std::holds_alternative<action::ReportSlow>(action)    ? "slow"
           : std::holds_alternative<action::AnnounceReady>(action) ? "ready"
           : std::holds_alternative<action::ReportOverdue>(action) ? "overdue"
                                                                   : "";
  }

  void NoteStage(Stage stage, const std::string& when) {
    if (std::exchange(stage_, stage) == stage || stage == Stage::kEarly) return;
    stages_.push_back((stage == Stage::kLate ? "late" : "last call") + when);
  }

  // Moves the clock from deadline to deadline.
  void RunUntil(const char* time) {
    const absl::Time until = kStart + *ParseTimeSpan(time);
    while (life().NextDeadline() <= until) {
      now_ = std::max(now_, life().NextDeadline());
      if (drains_ && life().WouldWaitForDrain(now_))
        Note(life().WaitForDrain(now_));
      Note(life().Tick(now_));
    }
    now_ = until;
  }

  void Stop(const StopOrder& order = {}) {
    Note(life().Stop(now_, order, now_));
  }
  void Empty() { Note(life().Emptied(now_)); }
  void LeaderLeavesOthers(ExitStatus status = {.code = 0}) {
    Note(life().LeaderEnded(now_, {status}));
    Note(life().ChildrenLeft(now_));
  }
  void LeaderDiesOfForwarded(int signal) {
    life().SignalForwarded(now_, signal);
    LeaderLeavesOthers({.signal = signal});
  }
  void StopWithin8s() {
    Note(life().StopWithin(now_, kStart + absl::Seconds(6),
                           kStart + absl::Seconds(8)));
  }

  JobSettings job_;
  absl::Time now_ = kStart;
  bool output_stalls_ = false;
  bool drains_ = false;  // A process has taken the signal, and lives.
  Words story_;
  Words stages_;
  Words examined_;  // For when, and when, each explanation was begun.
  JobEnd end_;

 private:
  std::optional<JobLife> life_;
  Stage stage_ = Stage::kEarly;
};

TEST_F(Life, RunningJobHasNoDeadline) {
  EXPECT_EQ(life().NextDeadline(), absl::InfiniteFuture());
}

TEST_F(Life, EachStepGetsItsTimeThenKillThenGivingUp) {
  job_.stop_ladder = *ParseSteps("wait:10s,QUIT:20s,TERM");
  Stop();
  RunUntil("1h");
  EXPECT_THAT(story_, ElementsAre("wait@0s", "QUIT@10s", "slow@15s", "TERM@30s",
                                  "KILL@120s", "unreapable@125s"));
  EXPECT_FALSE(end_.empty);
}

TEST_F(Life, EmptyJobEndsAtOnceAndDisarmsTheKill) {
  Stop();
  RunUntil("300ms");
  Empty();
  EXPECT_EQ(end_.stop_time, absl::Milliseconds(300));
  RunUntil("1h");
  EXPECT_THAT(story_, ElementsAre("TERM@0s", "stopped@300ms"));
}

TEST_F(Life, OnlyKillCountsAsKilledAndComesWithOneReport) {
  job_.role = JobRole::kSpawned;
  Stop();
  RunUntil("6s");
  Empty();
  EXPECT_THAT(story_, ElementsAre("TERM@0s", "KILL@5s", "killed@6s"));
}

TEST_F(Life, SecondStopCanOnlyShortenTheDeadline) {
  job_.stop_ladder = *ParseSteps("INT:3s,TERM:1h");
  Stop();
  RunUntil("1s");
  Stop({.timeout = absl::Seconds(1)});
  Stop({.timeout = absl::Hours(2)});
  Stop();
  RunUntil("4s");
  EXPECT_THAT(story_, ElementsAre("INT@0s", "KILL@2s"));
}

TEST_F(Life, InfinityNeverKills) {
  job_.timeout_stop = absl::InfiniteDuration();
  Stop();
  RunUntil("1h");
  EXPECT_THAT(story_, ElementsAre("TERM@0s", "slow@5s"));
}

TEST_F(Life, ExecStepEndsWithItsCommand) {
  job_.exec_stop = {{.words = {"stop"}}};
  Stop();
  RunUntil("1s");
  life().ExecStopEnded();
  Note(life().ChildrenLeft(now_));
  life().ExecStopEnded();
  Note(life().ChildrenLeft(now_));
  RunUntil("4s");
  EXPECT_THAT(story_, ElementsAre("exec@0s", "wait@1s", "TERM@3s"));
}

TEST_F(Life, LeftoversLingerAndThenGetOnlyTheSignalSteps) {
  job_.exec_stop = {{.words = {"stop"}}};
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
  EXPECT_THAT(story_,
              ElementsAre("overdue@3600s", "TERM@3600s", "stopped@3600s"));
  EXPECT_EQ(end_.status, 124);
}

TEST_F(Life, LeaderThatDiesOfAForwardedSignalResumesAtKillSignal) {
  job_.exec_stop = {{.words = {"stop"}}};
  LeaderDiesOfForwarded(SIGQUIT);
  EXPECT_THAT(story_, ElementsAre("fatal@0s", "TERM@0s"));
  EXPECT_EQ(life().KillTime(), kStart + absl::Seconds(90));
}

TEST_F(Life, ReadinessDisarmsTheStartTimeout) {
  job_.ready_path = "socket";
  EXPECT_EQ(life().NextDeadline(), kStart + absl::Milliseconds(89'500));
  life().ReadyCheckPassed();
  RunUntil("1h");
  EXPECT_THAT(story_, IsEmpty());
}

TEST_F(Life, StopCountsFromWhenItWasAskedFor) {
  job_.timeout_stop = absl::Seconds(3);
  RunUntil("2s");
  Note(life().Stop(now_, {}, kStart));
  EXPECT_EQ(life().KillTime(), kStart + absl::Seconds(3));
}

TEST_F(Life, KillIsGivenUpOnlyAfterFiveSecondsOfRunningWithNoDeathByKill) {
  Note(life().Kill(now_));
  now_ += absl::Minutes(1);  // foster was frozen.
  RunUntil("64s");
  life().ChildEnded({.signal = SIGKILL}, true);
  RunUntil("1h");
  EXPECT_THAT(story_, ElementsAre("KILL@0s", "unreapable@69s"));
}

TEST_F(Life, KillIsGivenUpInTheEndThoughItKeepsEndingProcesses) {
  Note(life().Kill(now_));
  for (int second = 1; second < 60; ++second) {
    RunUntil(absl::StrCat(second, "s").c_str());
    life().ChildEnded({.signal = SIGKILL}, true);
  }
  EXPECT_THAT(story_, ElementsAre("KILL@0s", "unreapable@30s"));
}

TEST_F(Life, EachDeadlineThatIsExplainedHasOneExplanationBegunAheadOfIt) {
  job_.runtime_max = absl::Seconds(10);
  job_.stop_ladder = *ParseSteps("INT:1s,TERM:1s");
  RunUntil("1h");
  EXPECT_THAT(examined_, ElementsAre("10s@9.5s", "12s@11.6s", "17s@16.5s"));
}

TEST_F(Life, LeakAndAKillThatMovesCloserAreExplainedAheadToo) {
  LeaderLeavesOthers();
  RunUntil("1s");
  Stop({.timeout = absl::Seconds(2)});
  RunUntil("4s");
  EXPECT_THAT(examined_, ElementsAre("500ms@300ms", "3s@2.5s"));
}

TEST_F(Life, StraysAreStoppedAtOnceAndKilledByTheEarliestTime) {
  Note(life().StraysCame(now_, kStart + absl::Seconds(4)));
  Note(life().StraysCame(now_, kStart + absl::Seconds(2)));
  Note(life().StraysCame(now_, absl::InfiniteFuture()));
  RunUntil("3s");
  EXPECT_THAT(story_, ElementsAre("TERM@0s", "KILL@2s"));
}

TEST_F(Life, RuntimeLimitCoversTheLinger) {
  job_.runtime_max = absl::Seconds(1);
  job_.linger = absl::Seconds(3);
  LeaderLeavesOthers();
  RunUntil("2s");
  Empty();
  EXPECT_THAT(story_, ElementsAre("overdue@1s", "TERM@1s", "exited@2s"));
  EXPECT_EQ(end_.status, 124);
}

TEST_F(Life, RuntimeLimitCoversOutputWhichGetsNoMoreThanTheLaddersTime) {
  job_.runtime_max = absl::Seconds(1);
  job_.timeout_stop = absl::Seconds(2);
  output_stalls_ = true;
  LeaderLeavesOthers();
  Empty();
  RunUntil("1h");
  EXPECT_THAT(story_, ElementsAre("overdue@1s", "exited@3s"));
  EXPECT_EQ(end_.status, 124);
}

TEST_F(Life, OneshotHasAStartLimitOnlyIfItIsSet) {
  job_.type = JobType::kOneshot;
  EXPECT_EQ(JobLife(job_, {}, now_).NextDeadline(), absl::InfiniteFuture());
  job_.timeout_start = absl::Seconds(1);
  Note(life().CommandBegan(now_));
  RunUntil("1s");
  LeaderLeavesOthers();
  Empty();
  EXPECT_THAT(story_, ElementsAre("overdue@1s", "TERM@1s", "stopped@1s"));
  EXPECT_EQ(end_.status, 125);
}

TEST_F(Life, LeakCountsEvenIfNobodyCanBeSeen) {
  LeaderLeavesOthers();
  RunUntil("1s");
  Empty();
  EXPECT_EQ(end_.leaked, 1);
}

TEST_F(Life, EachStepHasALatePassAndALastCall) {
  job_.stop_ladder = *ParseSteps("INT:4s,TERM:1min");
  Stop();
  RunUntil("1h");
  EXPECT_THAT(stages_, ElementsAre("late@2s", "last call@3s", "late@9s",
                                   "last call@62s"));
}

TEST_F(Life, DefaultLimitWaitsForADrainThatThePlatformTimes) {
  drains_ = true;
  Stop({.timed_outside = true});
  RunUntil("1h");
  EXPECT_THAT(story_, ElementsAre("TERM@0s", "slow@5s", "slow@88s"));
  EXPECT_THAT(stages_, ElementsAre("late@5s"));
  drains_ = false;
  RunUntil("3603s");
  EXPECT_THAT(stages_, ElementsAre("late@5s", "last call@3600.1s"));
  EXPECT_EQ(story_.back(), "KILL@3602.1s");
}

TEST_F(Life, OutputOfALongDrainIsNotDropped) {
  drains_ = output_stalls_ = true;
  Stop({.timed_outside = true});
  RunUntil("1h");
  Empty();
  EXPECT_GT(life().NextDeadline(), now_);
}

TEST_F(Life, JobThatDoesNotDrainGetsKillAfter90Seconds) {
  Stop({.timed_outside = true});
  RunUntil("91s");
  EXPECT_EQ(story_.back(), "KILL@90s");
}

TEST(Drains, AreCutByEveryLimitThatIsSetAndByAStopFromInside) {
  const absl::Time late = kStart + absl::Seconds(89);
  const auto waits = [late](const JobSettings& job, bool outside, bool budget) {
    JobLife life(job, TraitsOf(job), kStart);
    life.Stop(kStart, {.timed_outside = outside}, kStart);
    if (budget) life.StopWithin(kStart, late, late + absl::Hours(1));
    return life.WouldWaitForDrain(late);
  };
  EXPECT_TRUE(waits({}, true, false));
  EXPECT_FALSE(waits({}, false, false));
  EXPECT_FALSE(waits({}, true, true));
  EXPECT_FALSE(waits({.timeout_stop = absl::Seconds(90)}, true, false));
  EXPECT_FALSE(waits({.stop_ladder = *ParseSteps("TERM")}, true, false));
}

TEST_F(Life, EndOfThoseWhoGotASignalBeginsAStopAfterTheLinger) {
  life().RecipientsEnded(now_);
  RunUntil("1s");
  EXPECT_THAT(story_, ElementsAre("TERM@500ms"));
}

TEST_F(Life, FollowedJobHasTheStatusOfItsLastProcess) {
  job_.linger = absl::InfiniteDuration();
  LeaderLeavesOthers();
  life().ChildEnded({.code = 3}, true);
  life().ChildEnded({.signal = SIGSEGV}, true);
  life().ChildEnded({.code = 0}, false);  // A check of its readiness.
  Empty();
  EXPECT_EQ(end_.status, 139);
}

TEST_F(Life, OneshotWithAnExecStopStaysUntilTheStopHasRunThat) {
  job_.role = JobRole::kFile;
  job_.type = JobType::kOneshot;
  job_.exec_stop = {{.words = {"stop"}}};
  LeaderLeavesOthers();
  RunUntil("1min");
  Empty();
  Stop();
  Empty();
  EXPECT_THAT(story_, ElementsAre("ready@0s", "exec@60s", "stopped@60s"));
  EXPECT_EQ(end_.status, 0);
}

TEST_F(Life, SignalThatWasForwardedLongAgoDidNotEndTheLeader) {
  life().SignalForwarded(now_, SIGQUIT);
  RunUntil("1.1s");
  LeaderLeavesOthers({.signal = SIGQUIT});
  RunUntil("2s");
  EXPECT_THAT(story_, ElementsAre("leak@1.6s", "TERM@1.6s"));
}

TEST_F(Life, BudgetCutsALadderShortButLetsItsSignalThrough) {
  job_.exec_stop = {{.words = {"stop"}}};
  Stop();
  StopWithin8s();
  RunUntil("9s");
  EXPECT_THAT(story_, ElementsAre("exec@0s", "slow@5s", "TERM@6s", "KILL@8s"));
}

TEST_F(Life, BudgetStopsAJobWhoseTurnHasNotCome) {
  job_.stop_ladder = *ParseSteps("wait:1min");
  StopWithin8s();
  RunUntil("9s");
  EXPECT_THAT(story_, ElementsAre("TERM@6s", "KILL@8s"));
}

TEST_F(Life, LeadingDashMakesAFailedOneshotReady) {
  job_.type = JobType::kOneshot;
  job_.command.may_fail = true;
  Note(life().CommandFailed(now_, 127));
  LeaderLeavesOthers({.code = 127});
  Empty();
  EXPECT_THAT(story_, ElementsAre("ready@0s", "exited@0s"));
  EXPECT_EQ(end_.status, 0);
}

// Something that can happen to a job, drawn at random.
Actions AnyEvent(JobLife& life, std::mt19937& random, absl::Time& now,
                 bool& leader_lives) {
  const absl::Duration some_time = absl::Milliseconds(random() % 3000);
  const auto event = random() % 40;
  if (event == 0 && std::exchange(leader_lives, false)) {
    if (random() % 2 == 0) life.SignalForwarded(now, SIGQUIT);
    return life.LeaderEnded(now, {{.signal = SIGQUIT}});
  }
  if (event == 1) return life.Stop(now, {.timeout = some_time}, now);
  if (event == 2) life.ExecStopEnded();
  if (event == 3 && random() % 8 == 0)
    return life.StopWithin(now, now + some_time / 2, now + some_time);
  if (event < 10 || life.NextDeadline() == absl::InfiniteFuture()) {
    return leader_lives || random() % 20 != 0 ? life.ChildrenLeft(now)
                                              : life.Emptied(now);
  }
  return life.Tick(
      now = std::max(now, std::min(life.NextDeadline(), now + some_time)));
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
        .exec_stop = std::vector<CommandLine>(random() % 2, {{"stop"}}),
        .linger = random() % 3 == 0 ? absl::InfiniteDuration() : some_time(),
        .runtime_max = absl::Seconds(20),
        .pty = random() % 2 == 0};
    absl::Time now = kStart;
    JobLife life(job, TraitsOf(job), now);
    bool leader_lives = true;
    int ends = 0;
    for (int turn = 0; !life.ended(); ++turn) {
      ASSERT_LT(turn, 5000);
      const absl::Time kill_time = life.KillTime();
      const Actions actions = AnyEvent(life, random, now, leader_lives);
      ends += CountActions<action::End>(Settle(life, actions));
      ASSERT_LE(life.KillTime(), kill_time);
      ASSERT_TRUE(now <= life.KillTime() || !life.stopping());
    }
    EXPECT_EQ(ends, 1);
    EXPECT_THAT(life.Stop(now, {}, now), IsEmpty());
    EXPECT_THAT(life.Tick(now + absl::Hours(1)), IsEmpty());
  }
}

TEST(JobStatuses, SuccessExitStatusMatchesCodesAndSignals) {
  JobSettings job;
  job.success_signals.Add(SIGTERM).Add(SIGKILL);
  EXPECT_EQ(JobStatus(job, {.signal = SIGTERM}, Killer::kOther), 0);
  EXPECT_EQ(JobStatus(job, {.code = 143}, Killer::kOther), 0);
  EXPECT_EQ(JobStatus(job, {.code = 15}, Killer::kOther), 15);
  EXPECT_EQ(JobStatus(job, {.code = 255}, Killer::kOther), 255);
  EXPECT_EQ(JobStatus(job, {.signal = SIGKILL}, Killer::kFoster), 137);
  EXPECT_EQ(JobStatus(job, {}, Killer::kFoster), 137);
}

TEST_F(Life, KeyboardsQuitIsAStopToo) {
  Note(life().LeaderEnded(now_, {{.signal = SIGQUIT}, true}));
  Note(life().ChildrenLeft(now_));
  EXPECT_THAT(story_, ElementsAre("fatal@0s", "TERM@0s"));
}

TEST_F(Life, BudgetSendsNoEarlyKillWhenThatIsTheKillSignal) {
  job_.kill_signal = SIGKILL;
  job_.stop_ladder = *ParseSteps("wait:1min");
  StopWithin8s();
  RunUntil("9s");
  EXPECT_THAT(story_, ElementsAre("wait@6s", "KILL@8s"));
}

TEST_F(Life, EarlyTickDoesNotCallOutputOverdue) {
  output_stalls_ = true;
  LeaderLeavesOthers();
  Empty();
  EXPECT_THAT(life().Tick(now_), IsEmpty());
}

}  // namespace
}  // namespace foster
