// What `foster repeat` leaves in a log, also when it is cut short.
#include "tests/e2e/repeating.h"

namespace foster {
namespace {

// Run 3 becomes a victim once it has taken far longer than the two before it.
constexpr char kThirdRunSticks[] =
    "date +%s%N >> times; [ $FOSTER_RUN = 3 ] || exit 0; "
    "sleep $((1 + ($(tail -1 times) - $(head -1 times)) / 100000000 / 2)); "
    "echo stuck here; exec victim sleep 600000";

TEST_F(Repeating, SignalExplainsTheRunThatIsStuck) {
  // timeout(1) sends its signal twice, and a second signal means KILL.
  for (const bool twice : {false, true}) {
    Shell("cd " + home_.path() + " && rm -rf times kept");
    Sandbox& foster = Launch(Command("-n 5 --keep kept", kThirdRunSticks));
    foster.set_patience(absl::Minutes(1));
    ASSERT_TRUE(foster.AwaitState("victim", 'S'));
    foster.Signal(SIGTERM);
    if (twice) foster.Signal(SIGVTALRM);
    EXPECT_THAT(foster.Wait(), testing::AnyOf(128 + SIGTERM, 128 + SIGVTALRM));
    EXPECT_THAT(foster.Processes(), IsEmpty());
    EXPECT_THAT(foster.err(), testing::ContainsRegex("run 3: .*victim"));
    EXPECT_THAT(foster.out(), testing::AllOf(HasSubstr("1 run was unfinished"),
                                             HasSubstr("victim["),
                                             Not(HasSubstr("No run was bad"))));
    const Json::Value report = ReadJson(Slurp(home_ / "report"));
    EXPECT_EQ(report["runs"], 2);
    EXPECT_EQ(report["unfinished"], 1);
    const Json::Value& group = report["groups"][0];
    EXPECT_EQ(group["result"], "unfinished");
    EXPECT_THAT(Strings(group["causes"]), ElementsAre("sleeping"));
    EXPECT_THAT(
        group["example"].asString(),
        testing::AllOf(HasSubstr("victim["), HasSubstr("> stuck here")));
    EXPECT_EQ(Slurp(home_ / "kept/run-3/output.txt"), "stuck here\n");
  }
}

TEST_F(Repeating, RunThatIsNotLateIsCountedButNotExplained) {
  Sandbox& foster = Launch(Command(
      "--keep kept", "[ $FOSTER_RUN = 1 ] && exec sleep 2; exec victim pause"));
  ASSERT_TRUE(foster.AwaitState("victim", 'S'));
  EXPECT_EQ(foster.Stop(), 128 + SIGTERM);
  const Json::Value report = ReadJson(Slurp(home_ / "report"));
  EXPECT_EQ(report["unfinished"], 1);
  EXPECT_THAT(report["groups"], IsEmpty());
  EXPECT_THAT(ListDirectory(Open(home_ / "kept", O_RDONLY)), IsEmpty());
}

TEST_F(Repeating, HangThatIsBeingStoppedStaysAHang) {
  Sandbox& foster = Launch(Command(
      "-n 1 --send URG --after-output up --timeout 1s --timeout-stop 1h",
      "trap 'exec victim pause' TERM; echo up; sleep 600 & wait"));
  ASSERT_TRUE(foster.AwaitState("victim", 'S'));
  foster.Signal(SIGINT);
  foster.Signal(SIGTERM);
  foster.Wait();
  const Json::Value report = ReadJson(Slurp(home_ / "report"));
  EXPECT_EQ(report["hang"], 1);
  EXPECT_EQ(report["unfinished"], 0);
}

TEST_F(Repeating, LogGetsTheFirstBadRunOfEachKindAtOnce) {
  Sandbox& foster = Launch(
      Command("",
              "case $FOSTER_RUN in 1) exit;; 2|3) echo lost;; 4) echo late;; "
              "5) exit 2;; *) exec sleep 600;; esac; false"));
  ASSERT_TRUE(foster.AwaitErr("run 5"));
  EXPECT_EQ(foster.err(),
            "foster: run 2: fail (lost): It exited with 1.\n"
            "foster: run 4: fail (late): It exited with 1.\n"
            "foster: run 5: fail: It exited with 2.\n");
}

}  // namespace
}  // namespace foster
