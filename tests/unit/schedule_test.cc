// The order of starts and stops, the budget and restarts, on a clock that the
// test moves.
#include "init/supervisor/schedule.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "init/control/protocol/replies.h"
#include "init/supervisor/signal_copies.h"
#include "tests/support/json.h"

namespace foster {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Stands in for the supervisor and the jobs, with no process.
class Scheduling : public testing::Test {
 protected:
  void Load(const std::string& file, Environment environment = {}) {
    environment.push_back("FOSTER_CONFIG=f");
    plan_ =
        MakePlan(LoadConfig({}, {"true"}, environment,
                            [&file](const std::string&)
                                -> absl::StatusOr<std::string> { return file; })
                     .value())
            .value();
    ASSERT_EQ(schedule_.Reserve(), absl::OkStatus());
  }

  static std::string Section(const std::string& name,
                             const std::string& keys = "") {
    return "[Job " + name + "]\nExecStart=x\n" + keys + "\n";
  }

  Job& Newest(const std::string& name) { return *table_.Find(name).value(); }

  Words Starts() {
    Words names;
    while (const JobSpec* spec = schedule_.TakeDueStart(now_)) {
      table_.FindById(spec->id)->launched = true;
      names.push_back(spec->settings.name);
    }
    return names;
  }

  void Ready(const std::string& name) {
    Newest(name).was_ready = true;
    schedule_.OnReady(Newest(name));
  }

  void StartAll() {
    while (!schedule_.started_up()) Ready(Starts().at(0));
  }

  // Returns the pause before its restart, if one follows.
  std::optional<absl::Duration> End(const std::string& name,
                                    JobEnd end = {.outcome = Outcome::kExited,
                                                  .status = 1}) {
    Job& job = Newest(name);
    job.end = end;
    table_.MarkEnded(job);
    return schedule_.PlanRestart(job.id, now_);
  }

  // The pauses, in seconds, after runs of w that last `seconds`.
  std::vector<double> PausesAfter(const std::vector<double>& seconds,
                                  int status = 1) {
    std::vector<double> pauses;
    for (const double run : seconds) {
      now_ += absl::Seconds(run);
      pauses.push_back(
          absl::ToDoubleSeconds(End("w", {.status = status}).value()));
      now_ = schedule_.NextRestart();
      EXPECT_THAT(Starts(), ElementsAre("w"));
    }
    return pauses;
  }

  // As the supervisor takes the request. Returns "ok", or the refusal's code.
  std::string AskRestart(const std::string& name) {
    const absl::StatusOr<Job*> job = schedule_.AskRestart(Newest(name), now_);
    if (!job.ok()) return std::string(RefusalCode(job.status()));
    (*job)->asked_to_stop |= (*job)->asked_to_restart;
    return "ok";
  }

  void Close(const std::string& name) {
    Newest(name).Close();
    Newest(name).asked_to_stop = true;
  }

  Words Stops() {
    schedule_.WindDown();
    Words names;
    for (Job* job : schedule_.TakeDueStops()) {
      job->asked_to_stop = true;
      names.push_back(job->name);
    }
    return names;
  }

  // The turns of a stop in which every job ends when it is asked to.
  std::vector<Words> Turns() {
    std::vector<Words> turns;
    for (Words turn = Stops(); !turn.empty(); turn = Stops()) {
      EXPECT_FALSE(schedule_.all_stopped());
      for (const std::string& name : turn) EXPECT_FALSE(End(name));
      turns.push_back(turn);
    }
    EXPECT_TRUE(schedule_.all_stopped());
    return turns;
  }

  Plan plan_;
  JobTable table_{8, true};
  Schedule schedule_{plan_, table_};
  absl::Time now_ = absl::FromUnixSeconds(1000);
};

TEST_F(Scheduling, EachJobStartsWhenTheOneBeforeItIsReady) {
  Load(Section("a") + Section("b"));
  EXPECT_THAT(Starts(), ElementsAre("a"));
  EXPECT_THAT(Starts(), IsEmpty());
  Ready("a");
  EXPECT_THAT(Starts(), ElementsAre("b"));
  Ready("a");
  EXPECT_THAT(Starts(), IsEmpty());
  EXPECT_FALSE(schedule_.started_up());
  Ready("b");
  EXPECT_THAT(Starts(), ElementsAre("main"));
  EXPECT_TRUE(schedule_.started_up());
}

TEST_F(Scheduling, JobThatIsClosedBeforeItsTurnHoldsUpTheRest) {
  Load(Section("a") + Section("b"));
  Starts();
  Newest("b").asked_to_stop = true;
  Ready("a");
  EXPECT_THAT(Starts(), IsEmpty());
  EXPECT_THAT(Starts(), IsEmpty());
}

TEST_F(Scheduling, MainThenSpawnedJobsThenTheFilesFromTheLast) {
  Load(Section("a") + Section("gone") + Section("b"));
  StartAll();
  End("gone");
  for (const char* name : {"s", "t"}) {
    ASSERT_TRUE(table_
                    .Reserve({.name = name,
                              .role = JobRole::kSpawned,
                              .stop_turn = kSpawnedStopTurn})
                    .ok());
  }
  EXPECT_THAT(Turns(), ElementsAre(Words{"main"}, Words{"s", "t"}, Words{"b"},
                                   Words{"a"}));
}

TEST_F(Scheduling, StopWithFollowsChainsAndJobsThatAreLeftOut) {
  Load(Section("db") + Section("a", "StopWith=off") + Section("between") +
       Section("off", "ConditionEnvironment=ON\nStopWith=b") + Section("b") +
       Section("v", "StopWith=w") + Section("w", "StopWith=main"));
  StartAll();
  EXPECT_THAT(Turns(), ElementsAre(Words{"v", "w", "main"}, Words{"a", "b"},
                                   Words{"between"}, Words{"db"}));
}

TEST_F(Scheduling, SpawnedJobWithNoLimitOfItsOwnHasThatOfTheMainJob) {
  Load("");
  const StopOrder outside = {.timed_outside = true};
  const StopOrder order = OrderInTurn(plan_, kSpawnedStopTurn, false, outside);
  EXPECT_EQ(order.timeout, absl::Seconds(90));
  EXPECT_TRUE(order.timed_outside);
  EXPECT_FALSE(OrderInTurn(plan_, kSpawnedStopTurn, true, outside).timeout);
  plan_.main.settings.stop_ladder = {SignalStep(SIGINT)};
  EXPECT_FALSE(
      OrderInTurn(plan_, kSpawnedStopTurn, false, outside).timed_outside);
}

TEST_F(Scheduling, NextTurnWaitsForTheSlowestOfThisOne) {
  Load(Section("db") + Section("w", "StopWith=main"));
  StartAll();
  EXPECT_THAT(Stops(), ElementsAre("w", "main"));
  End("main");
  EXPECT_THAT(Stops(), IsEmpty());
  End("w");
  EXPECT_THAT(Stops(), ElementsAre("db"));
}

TEST_F(Scheduling, BudgetBeginsOnceWithItsLastCallAheadOfKill) {
  Load("[Init]\nStopWithinSec=20");
  EXPECT_EQ(schedule_.budget_end(), absl::InfiniteFuture());
  const command::StopWithin deadlines = schedule_.BeginBudget(now_).value();
  EXPECT_EQ(deadlines.signal_by, now_ + absl::Seconds(18));
  EXPECT_EQ(deadlines.kill_by, now_ + absl::Seconds(20));
  EXPECT_FALSE(schedule_.BeginBudget(now_ + absl::Seconds(5)));
  EXPECT_EQ(schedule_.budget_end(), deadlines.kill_by);
}

TEST_F(Scheduling, ThereIsNoBudgetUnlessOneIsSet) {
  Load("");
  EXPECT_FALSE(schedule_.BeginBudget(now_));
}

TEST_F(Scheduling, RestartComesOnceAtTheEndOfThePauseAsANewJob) {
  Load(Section("w", "Restart=always"));
  StartAll();
  EXPECT_EQ(End("w", {.status = 0}), absl::Seconds(1));
  EXPECT_EQ(Newest("w").id, 3);
  const Json::Value list = ReadJson(table_.ListReply())["jobs"];
  ASSERT_EQ(list.size(), 2);
  EXPECT_EQ(list[1]["state"], "starting");
  EXPECT_EQ(list[1]["restarts"], 1);
  now_ += absl::Seconds(1) - absl::Nanoseconds(1);
  EXPECT_THAT(Starts(), IsEmpty());
  now_ += absl::Nanoseconds(1);
  EXPECT_THAT(Starts(), ElementsAre("w"));
  EXPECT_EQ(schedule_.NextRestart(), absl::InfiniteFuture());
}

TEST_F(Scheduling, PauseDoublesWhileRunsAreShortAndASteadyRunResetsIt) {
  Load(Section("w", "Restart=always"));
  StartAll();
  EXPECT_THAT(PausesAfter({0, 0, 9.999, 0, 0, 0, 0, 10, 0}),
              ElementsAre(1, 2, 4, 8, 16, 30, 30, 1, 2));
}

TEST_F(Scheduling, PauseAboveThirtySecondsStaysAsItIs) {
  Load(Section("w", "Restart=always\nRestartSec=45"));
  StartAll();
  EXPECT_THAT(PausesAfter({0, 0, 60}), ElementsAre(45, 45, 45));
}

TEST_F(Scheduling, OnFailureRestartsOnlyABadEnd) {
  Load(Section("w", "Restart=on-failure"));
  StartAll();
  EXPECT_THAT(PausesAfter({0}), ElementsAre(1));
  EXPECT_FALSE(End("w", {.status = 0}));
}

TEST_F(Scheduling,
       NoRestartFollowsACloseAnUnreapableEndOrACommandThatCannotRun) {
  const std::string always = "Restart=always";
  Load(Section("closed", always) + Section("stuck", always) +
       Section("unready", always));
  for (const char* name : {"closed", "stuck"}) {
    Starts();
    Ready(name);
  }
  Starts();
  Newest("closed").asked_to_stop = true;
  EXPECT_FALSE(End("closed"));
  EXPECT_FALSE(End("stuck", {.outcome = Outcome::kUnreapable, .empty = false}));
  EXPECT_FALSE(End("unready", JobEnd::Unstarted(127)));
}

TEST_F(Scheduling, CloseInThePauseCancelsTheRestart) {
  Load(Section("w", "Restart=always"));
  StartAll();
  now_ += End("w").value();
  Newest("w").asked_to_stop = true;
  EXPECT_THAT(Starts(), IsEmpty());
}

TEST_F(Scheduling, StopEndsEveryPauseAtOnceAndNothingRestarts) {
  Load(Section("paused", "Restart=always") + Section("w", "Restart=always"));
  StartAll();
  now_ += End("paused").value();
  EXPECT_THAT(Stops(), ElementsAre("main", "paused"));
  EXPECT_FALSE(End("w"));
  EXPECT_EQ(schedule_.NextRestart(), absl::InfiniteFuture());
}

TEST_F(Scheduling, NothingStartsOnceTheStopHasACause) {
  Load(Section("w", "Restart=always") + Section("next"));
  Starts();
  Ready("w");
  now_ += End("w").value();
  schedule_.WindDown();
  EXPECT_THAT(Starts(), IsEmpty());
}

TEST_F(Scheduling, TableStaysBoundedOverManyRestarts) {
  Load(Section("w", "Restart=always\nRestartSec=0"));
  StartAll();
  const size_t room = table_.ProjectedListBytes(true);
  EXPECT_THAT(PausesAfter(std::vector<double>(1500), 0), testing::Each(0));
  EXPECT_EQ(table_.jobs().size(), JobTable::kEndsRemembered + 2);
  EXPECT_EQ(table_.ProjectedListBytes(true), room);
}

TEST_F(Scheduling, OnlyFailuresLengthenThePauseAndTheyDoSoFrom100ms) {
  Load(Section("w", "Restart=always\nRestartSec=0\nRuntimeMaxSec=2"));
  StartAll();
  EXPECT_THAT(PausesAfter({0, 0, 0}), ElementsAre(0.1, 0.2, 0.4));
  EXPECT_THAT(PausesAfter({0, 1}, 0), ElementsAre(0, 0));
  EXPECT_THAT(PausesAfter({2, 2, 1, 1}, 124), ElementsAre(0, 0, 0.1, 0.2));
}

TEST_F(Scheduling, TriesOfAFirstStartShareItsTimeoutAndALaterRunHasAllOfIt) {
  Load(Section("w", "Restart=always\nReadyPath=p\nTimeoutStartSec=10"));
  const auto& limit = plan_.jobs[0].settings.timeout_start;
  Starts();
  now_ += End("w").value();
  EXPECT_THAT(Starts(), ElementsAre("w"));
  EXPECT_EQ(limit, absl::Seconds(9));
  Ready("w");
  EXPECT_THAT(Starts(), ElementsAre("main"));
  now_ += End("w").value();
  Starts();
  EXPECT_EQ(limit, absl::Seconds(10));
}

TEST_F(Scheduling, FirstStartIsGivenUpWhenNoPauseFitsItsTimeout) {
  Load(Section("w", "Restart=always\nReadyPath=p\nTimeoutStartSec=10"));
  std::vector<double> pauses;
  for (Starts(); const auto pause = End("w"); Starts()) {
    pauses.push_back(absl::ToDoubleSeconds(*pause));
    now_ += *pause;
  }
  EXPECT_THAT(pauses, ElementsAre(1, 2, 3.5, 1.7, 1));
  EXPECT_FALSE(schedule_.started_up());
}

TEST_F(Scheduling, RestartEndsAPauseAndBringsBackAClosedOrEndedJob) {
  Load(Section("paused", "Restart=always\nRestartSec=1h") + Section("closed") +
       Section("ended"));
  StartAll();
  End("paused");
  Close("closed");
  EXPECT_FALSE(End("closed"));
  EXPECT_FALSE(End("ended"));
  for (const char* name : {"paused", "closed", "ended"}) {
    EXPECT_EQ(AskRestart(name), "ok");
    EXPECT_THAT(Starts(), ElementsAre(name));
    EXPECT_EQ(Newest(name).restarts, 1);
  }
}

TEST_F(Scheduling, RestartIsRefusedWhereASecondRunCouldDoHarm) {
  Load(Section("once", "Type=oneshot") + Section("stuck") + Section("taken") +
       Section("w"));
  Starts();
  Close("w");
  EXPECT_EQ(AskRestart("w"), "stopping");
  Newest("w").asked_to_stop = false;
  Ready("once");
  StartAll();
  End("stuck", {.outcome = Outcome::kUnreapable, .empty = false});
  Close("taken");
  for (const char* name : {"taken", "spawned"})
    ASSERT_TRUE(table_.Reserve({.name = name, .role = JobRole::kSpawned}).ok());
  for (const char* name : {"once", "main", "spawned"})
    EXPECT_EQ(AskRestart(name), "denied") << name;
  EXPECT_EQ(AskRestart("stuck"), "failed");
  EXPECT_EQ(AskRestart("taken"), "exists");
  EXPECT_THAT(Starts(), IsEmpty());
  schedule_.WindDown();
  EXPECT_EQ(AskRestart("w"), "stopping");
}

TEST_F(Scheduling, NewestRunOfAJobOfTheFileIsNeverForgotten) {
  Load(Section("once", "Type=oneshot") + Section("w", "Restart=always"));
  StartAll();
  End("once", {.outcome = Outcome::kExited});
  PausesAfter(std::vector<double>(JobTable::kEndsRemembered + 1));
  EXPECT_TRUE(table_.Find("once").ok());
}

TEST_F(Scheduling, JobOfTheFileHasItsNameBackWhenASpawnedOneIsForgotten) {
  Load(Section("w"));
  StartAll();
  End("w");
  for (size_t i = 0; i <= JobTable::kEndsRemembered; ++i) {
    const std::string name = i == 0 ? "w" : "other";
    ASSERT_TRUE(table_.Reserve({.name = name, .role = JobRole::kSpawned}).ok());
    End(name);
  }
  ASSERT_TRUE(table_.Find("w").ok());
  EXPECT_EQ(AskRestart("w"), "ok");
  EXPECT_THAT(Starts(), ElementsAre("w"));
}

class RandomScheduling : public Scheduling,
                         public testing::WithParamInterface<int> {
 protected:
  void ActOn(const std::string& name) {
    const size_t act = random_() % 8;
    Job& job = Newest(name);
    if (act == 0 && job.was_ready) {
      Close(name);
      owed_[name] = false;
      closed_[name] = true;
    } else if (act <= 2 && AskRestart(name) == "ok") {
      owed_[name] = true;
      closed_[name] = false;
    } else if (act <= 4 && running_[name]) {
      Ready(name);
    } else if (act <= 6 && job.live() && (job.launched || job.asked_to_stop)) {
      running_[name] = false;
      End(name, {.outcome = Outcome::kExited,
                 .status = static_cast<int>(random_() % 2)});
    } else {
      now_ += absl::Milliseconds(random_() % 300);
    }
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  std::map<std::string, bool> running_, closed_;
  std::map<std::string, bool>
      owed_;  // A restart was granted, and has not come.
};
INSTANTIATE_TEST_SUITE_P(, RandomScheduling, testing::Range(0, 40));

TEST_P(RandomScheduling,
       EachRestartComesButNeverBesideARunOrAfterACloseOrStop) {
  Load(Section("a", "Restart=always\nRestartSec=0") +
       Section("b", "Restart=on-failure") + Section("c"));
  const Words names = {"a", "b", "c"};
  for (int step = 0; step < 600 && !HasFailure(); ++step) {
    const bool stopped = step >= 500;
    if (stopped) Stops();
    for (size_t acts = 1 + random_() % 3; acts > 0; --acts)
      ActOn(names[random_() % 3]);
    // A call gives nothing for a job that was closed in its pause.
    for (size_t call = 0; call < names.size(); ++call) {
      for (const std::string& name : Starts()) {
        EXPECT_FALSE(stopped || running_[name] || closed_[name]) << name;
        running_[name] = true;
        owed_[name] = false;
      }
    }
    for (const std::string& name : names) {
      const Job& job = Newest(name);
      const bool awaits_turn = job.restarts == 0 && !job.launched;
      EXPECT_TRUE(!owed_[name] || stopped || awaits_turn ||
                  (job.live() && job.asked_to_stop))
          << name;
    }
  }
}

TEST(SignalCopies, SecondCopyIsTheSameSignalAndSenderByTheOtherRouteWithin1s) {
  using enum SignalCopies::Route;
  const absl::Time start = absl::FromUnixSeconds(1000);
  const auto is_copy = [start](SignalCopies::Route route, int signal,
                               pid_t sender, int later_ms) {
    SignalCopies copies;
    EXPECT_FALSE(copies.IsSecondCopy(kDirect, SIGHUP, 7, start));
    const absl::Time then = start + absl::Milliseconds(later_ms);
    const bool second = copies.IsSecondCopy(route, signal, sender, then);
    EXPECT_FALSE(copies.IsSecondCopy(route, signal, sender, then));
    return second;
  };
  EXPECT_TRUE(is_copy(kRelayed, SIGHUP, 7, 999));
  EXPECT_FALSE(is_copy(kRelayed, SIGHUP, 7, 1000));
  EXPECT_FALSE(is_copy(kRelayed, SIGHUP, 8, 0));
  EXPECT_FALSE(is_copy(kRelayed, SIGINT, 7, 0));
  EXPECT_FALSE(is_copy(kDirect, SIGHUP, 7, 0));
}

}  // namespace
}  // namespace foster
