// `foster repeat --chaos`. tests/bench/races_bench.cc measures what it finds.
#include "absl/strings/str_split.h"
#include "tests/e2e/repeating.h"

namespace foster {
namespace {

// It exits with 1 once it has been continued this many times. It is a subshell,
// because a run's only thread is paused only by luck, in a moment of work.
std::string ContinuedTimes(int times) {
  return absl::StrCat("(trap '((++n < ", times, ")) || exit 1' CONT; ",
                      "mkfifo $TMPDIR/f; exec 5<> $TMPDIR/f; "
                      "while :; do read -t 0.01 <&5; done); exit $?");
}

TEST_F(Repeating, SameSeedAndRunDrawTheSamePauses) {
  const auto lengths = [this](const std::string& flags, int run) {
    Shell("rm -rf " + home_ / "kept");
    // Lasting processes, so that no pause is spent on one that has just ended.
    Complete("foster repeat --chaos --keep kept " + flags +
                 " -- victim fork [ sleep 1500 ] reap exit 1",
             1);
    Words found;
    for (const absl::string_view line : absl::StrSplit(
             Slurp(absl::StrCat(home_ / "kept/run-", run, "/explanation.txt")),
             '\n')) {
      if (line.substr(0, 3) == "at ")
        found.emplace_back(line.substr(line.rfind(' ')));
    }
    EXPECT_GE(found.size(), 4);
    found.resize(4);
    return found;
  };
  const Words second = lengths("--seed 7 -n 2 -j 2", 2);
  EXPECT_EQ(lengths("--seed 7 -n 1 --env FOSTER_RUN=2", 1), second);
  EXPECT_NE(lengths("--seed 8 -n 1 --env FOSTER_RUN=2", 1), second);
}

TEST_F(Repeating, ChaosReachesGrandchildrenAndTheRetryKeepsItsSeed) {
  Repeat("-n 1 --chaos --seed 5", ContinuedTimes(3), 1);
  EXPECT_THAT(text_, HasSubstr("x fail: exit-1"));
  EXPECT_THAT(text_, HasSubstr("--chaos --seed 5 --env FOSTER_RUN=1"));
}

TEST_F(Repeating, ChaosReachesARunOfAnotherUser) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  Repeat("-n 1 --chaos --user 65534:65534", ContinuedTimes(3), 1);
  EXPECT_THAT(text_, HasSubstr("x fail: exit-1"));
}

TEST_F(Repeating, ChaosBreaksNoCorrectProgram) {
  for (const char* name : {"join", "handshake", "pid-file"}) {
    Repeat(
        "-n 8 -j 8 --chaos",
        absl::StrCat("exec " SOURCE_DIRECTORY "/tests/fixtures/races/correct-",
                     name, ".sh"),
        0);
  }
}

TEST_F(Repeating, ChaosLeavesAStrangerAlone) {
  home_.Write("stranger",
              "trap 'echo touched' CONT; : > up; "
              "until [ -e over ]; do sleep 0.01; done");
  EXPECT_THAT(
      Complete("sh -c 'sh stranger & until [ -e up ]; do sleep 0.01; done; "
               "foster repeat -n 4 -j 4 --chaos -- sleep 0.3; : > over; wait'")
          .out(),
      testing::AllOf(HasSubstr("0 of 4"), Not(HasSubstr("touched"))));
}

TEST_F(Repeating, HangIsNotBlamedOnAPause) {
  const Json::Value report =
      Repeat("-n 4 -j 4 --chaos --timeout 300ms", "sleep 600 | cat", 1);
  EXPECT_EQ(report["hang"], 4);
  for (const Json::Value& group : report["groups"])
    EXPECT_THAT(Strings(group["causes"]), Not(Contains("stopped")));
}

// The processes ignore the ladder's signal, so that they stay to be looked at.
TEST_F(Repeating, NoProcessIsLeftStoppedWhateverEndsRepeat) {
  enum class End { kInterrupt, kKill, kKillWithKeepers };
  for (const End end : {End::kInterrupt, End::kKill, End::kKillWithKeepers}) {
    Sandbox& foster = Launch(
        "foster repeat -j 4 --chaos --timeout-stop 1h -- victim ignore TERM "
        "ignore HUP daemon [ say up pause ] pause");
    ASSERT_TRUE(foster.AwaitState("victim", 'T'));
    const auto is_stopped = [](const SeenProcess& process) {
      return process.state == 'T';
    };
    const auto signal_keepers = [&](int signal) {
      for (const SeenProcess& keeper : foster.Named("foster-keeper"))
        kill(keeper.pid, signal);
    };
    // The keepers are held first, so that they die in the middle of a pause.
    if (end == End::kKillWithKeepers) {
      foster.Signal(SIGSTOP);
      ASSERT_TRUE(foster.AwaitState("foster", 'T'));
      ASSERT_TRUE(foster.Await([&] {
        signal_keepers(SIGSTOP);
        const auto held = foster.Named("foster-keeper");
        if (!std::ranges::all_of(held, is_stopped)) return false;
        if (std::ranges::any_of(foster.Named("victim"), is_stopped))
          return true;
        signal_keepers(SIGCONT);
        return false;
      }));
      signal_keepers(SIGKILL);
    }
    foster.Signal(end == End::kInterrupt ? SIGINT : SIGKILL);
    // Ten looks in a row, since a run under chaos is not paused all the time.
    int calm_looks = 0;
    EXPECT_TRUE(Eventually([&] {
      const bool calm = std::ranges::none_of(foster.Processes(), is_stopped);
      calm_looks = calm ? calm_looks + 1 : 0;
      return calm_looks == 10;
    }));
  }
}

// The time limit of select does not run while its caller is stopped.
TEST_F(Repeating, LoneProcessThatWaitsRestsAfterEachPause) {
  Complete(
      "foster repeat -n 1 --chaos --seed 1 --keep kept -- sh -c "
      "'victim sleep 3000; false'",
      1);
  std::vector<std::pair<absl::Duration, absl::Duration>> pauses;
  for (const absl::string_view line :
       absl::StrSplit(Slurp(home_ / "kept/run-1/explanation.txt"), '\n')) {
    // at 1.5s, victim[7] for 20ms
    const Words words = absl::StrSplit(line, absl::ByAnyChar(" ,["));
    if (words.size() != 7 || words[3] != "victim") continue;
    auto& [at, length] = pauses.emplace_back();
    ASSERT_TRUE(absl::ParseDuration(words[1], &at) &&
                absl::ParseDuration(words[6], &length))
        << line;
  }
  // It waits by the time of the later ones, even on a busy machine.
  ASSERT_GE(pauses.size(), 4);
  for (size_t at = pauses.size() / 2; at + 1 < pauses.size(); ++at) {
    EXPECT_GE(pauses[at + 1].first - pauses[at].first + absl::Milliseconds(1),
              4 * pauses[at].second);
  }
}

}  // namespace
}  // namespace foster
