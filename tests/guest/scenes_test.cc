// The scenes of inside/scenes.sh: stops, users and cgroup v2 on other kernels.
#include "tests/guest/transcript.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

// The guest's clock counts instructions, so the host's load cannot add to this.
constexpr int kMostMillisecondsLate = 50;

auto OnTime(int milliseconds) {
  return testing::AllOf(testing::Ge(milliseconds),
                        testing::Le(milliseconds + kMostMillisecondsLate));
}

class Guest : public GuestTest {
 protected:
  // For each step of a ladder, the milliseconds since foster got its signal.
  std::vector<int64_t> TimesOfSteps(const std::string& only = "") const {
    std::vector<int64_t> times;
    for (const Json::Value& step : Events("step")) {
      if (!only.empty() && step["step"] != only) continue;
      // The event of the signal is stamped a moment after the stop began.
      times.push_back(absl::ToInt64Milliseconds(
          absl::Ceil(TimeOf(step) - TimeOf(Events("signal").at(0)),
                     absl::Milliseconds(5))));
    }
    return times;
  }

  Words FindingsOfEvents(const std::string& kind) const {
    Words all;
    for (const Json::Value& event : Events(kind)) {
      for (const std::string& finding : FindingsIn(event))
        all.push_back(finding);
    }
    return all;
  }
};

INSTANTIATE_TEST_SUITE_P(, Guest, GuestTest::InEachGuest(), GuestTest::Name);

TEST_P(Guest, CleanStopEndsAtOnce) {
  Recall("clean_stop");
  EXPECT_EQ(Number("status"), 143);
  EXPECT_THAT(Number("milliseconds"), OnTime(0));
  EXPECT_EQ(File("log"), "");
}

TEST_P(Guest, DaemonIsWaitedForAndNoLonger) {
  Recall("daemon");
  EXPECT_EQ(Number("status"), 143);
  EXPECT_THAT(File("log"), HasSubstr("drained\n"));
  EXPECT_THAT(Number("milliseconds"), OnTime(1000));
}

// The server needs a second, so more would mean that the signal came late.
TEST_P(Guest, ServerBehindAWrapperGetsOneSignalAtOnceAndDrains) {
  for (const char* scene :
       {"wrapper", "pipeline", "trap_put_off", "trap_forwards", "launcher"}) {
    Recall(scene);
    EXPECT_THAT(File("log"), HasSubstr("server got 1\n")) << scene;
    EXPECT_LT(Number("milliseconds"), 1400) << scene;
  }
}

TEST_P(Guest, EachStepOfALadderIsOnTimeAndTheKillIsExplained) {
  for (const char* scene : {"ladder", "ladder_with_keeper"}) {
    Recall(scene);
    EXPECT_EQ(Number("status"), 137);
    EXPECT_THAT(TimesOfSteps(),
                ElementsAre(OnTime(0), OnTime(1000), OnTime(2000)));
    EXPECT_THAT(Number("milliseconds"), OnTime(2000));
    EXPECT_THAT(FindingsOfEvents("stuck"),
                testing::IsSupersetOf({"sleep:ignored", "sleep:sleeping"}));
    if (HasFailure()) return;
  }
}

TEST_P(Guest, TwentyDeafJobsAreKilledWithinTheBudget) {
  Recall("crowd");
  EXPECT_THAT(TimesOfSteps("KILL"), SizeIs(20));
  EXPECT_THAT(Events("end"), SizeIs(20));
  EXPECT_THAT(TimesOfSteps("KILL"), testing::Each(testing::Gt(1000)));
  EXPECT_LE(Number("milliseconds"), 2000 + kMostMillisecondsLate);
}

TEST_P(Guest, InitWithNoKeeperSeesADeadlockUnderYama) {
  Recall("overdue");
  EXPECT_EQ(Number("status"), 124);
  EXPECT_THAT(FindingsOfEvents("overdue"),
              testing::IsSupersetOf({"seq:pipe-write", "seq:deadlock"}));
}

TEST_P(Guest, StopIsTypedOnATerminal) {
  Recall("pty");
  EXPECT_EQ(Number("status"), 0);
  EXPECT_THAT(File("log"), HasSubstr("got quit"));
}

TEST_P(Guest, JobHasItsUserAndCanOpenItsOutputAgain) {
  Recall("identity");
  EXPECT_EQ(Number("id"), who() == "root" ? 0 : 1000);
}

TEST_P(Guest, CtlRunCarriesInputOutputAndStatus) {
  Recall("ctl_run");
  EXPECT_EQ(File("run"), "HELLO\nstatus 7\n");
  EXPECT_EQ(Number("status"), 0);
}

TEST_P(Guest, RunsWithPrivateNetworksShareAPort) {
  Recall("private_network");
  // Without CAP_SYS_ADMIN it takes a user namespace, which has only one user.
  EXPECT_EQ(Number("status"), who() == "dropped" ? 125 : 0);
}

TEST_P(Guest, RefusedUserNamespaceNamesUbuntusSysctl) {
  Recall("no_user_namespaces");
  EXPECT_EQ(Number("status"), 125);
  EXPECT_THAT(File("log"),
              HasSubstr("kernel.apparmor_restrict_unprivileged_userns"));
}

TEST_P(Guest, OutOfMemoryKillOfAnOrphanIsCalledThat) {
  for (const char* scene : {"oom_orphan", "oom_cgroup_namespace"}) {
    Recall(scene);
    EXPECT_THAT(File("log"), HasSubstr("out-of-memory")) << scene;
  }
}

TEST_P(Guest, OutOfMemoryKillOfTheMainJobIsInTheTerminationMessage) {
  Recall("oom_main");
  EXPECT_EQ(Number("status"), 137);
  EXPECT_THAT(File("termination"), HasSubstr("out-of-memory"));
}

// docs/kubernetes.md warns of this.
TEST_P(Guest, OomGroupKillsFosterWithItsJobAndNothingIsSaid) {
  Recall("oom_group");
  EXPECT_THAT(File("kills"), testing::ContainsRegex("oom_kill [2-9]"));
  EXPECT_THAT(File("log"), Not(HasSubstr("foster:")));
  EXPECT_EQ(File("termination"), "");
}

TEST_P(Guest, FrozenJobIsCalledThatAndKilledOnTime) {
  Recall("frozen_job");
  EXPECT_EQ(Number("status"), 137);
  EXPECT_THAT(Number("milliseconds"), OnTime(1000));
  EXPECT_THAT(FindingsOfEvents("stuck"), Contains("sh:frozen"));
}

TEST_P(Guest, DeadlineThatPassesInAFrozenContainerIsKeptAtTheThaw) {
  Recall("frozen_container");
  EXPECT_EQ(Number("status"), 137);
  EXPECT_THAT(Number("milliseconds"), OnTime(0));
}

TEST_P(Guest, SleepThatWasStoppedAndContinuedStillSleeps) {
  Recall("resumed_sleep");
  EXPECT_THAT(FindingsIn(ReadJson(File("init"))), Contains("sleep:sleeping"));
}

TEST_P(Guest, ExplainingTheInitExplainsItsJobOrNamesTheRemedy) {
  Recall("explain_the_init");
  const auto first_line = [this](const char* view) {
    const std::string text = File(view);
    return text.substr(0, text.find('\n'));
  };
  EXPECT_THAT(first_line("sibling0"), HasSubstr("flock["));
  EXPECT_THAT(first_line("sibling1"),
              testing::AnyOf(HasSubstr("flock["), HasSubstr("ctl explain")));
}

}  // namespace
}  // namespace foster
