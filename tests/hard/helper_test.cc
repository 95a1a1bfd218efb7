// Whatever becomes of the helper that explains, the stop is as it should be.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "absl/strings/match.h"
#include "tests/hard/injection.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

// Only a helper reads a wchan, and it blocks on this one.
const std::string kDeafAndUnreadable =
    "sh -c 'mkfifo never; mount --bind never /proc/$$/wchan; exec " + kDeaf +
    "'";

// Only a helper asks for a signal at its parent's death.
void CrashHelpers() {
  sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PR_SET_PDEATHSIG, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program = {std::size(code), code};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

// The helper of `engine`, once it has blocked, or 0. A census of the whole
// sandbox can take longer than a helper lives.
pid_t AwaitHelper(Sandbox& foster, pid_t engine) {
  const std::string children =
      ProcPath(engine, absl::StrCat("task/", engine, "/children"));
  pid_t helper = 0;
  foster.Await([&] {
    for (const pid_t pid : ParsePids(Slurp(children))) {
      const Process child = ReadProcess(pid).value_or(Process());
      if (child.comm == "foster-explain" && child.state == 'S') helper = pid;
    }
    return helper != 0;
  });
  return helper;
}

class Helpers : public EveryWay {
 protected:
  static void ExpectKillInBrief(Sandbox& foster, const std::string& why) {
    ExpectCleanStop(foster, 137);
    ExpectKillAfter(foster, absl::Seconds(2));
    EXPECT_THAT(foster.err(), HasSubstr(why));
    EXPECT_THAT(foster.err(),
                testing::ContainsRegex(
                    R"(deaf\[[0-9]+\] is in state . and ignores TERM)"));
    const Json::Value processes = foster.AwaitEvent("stuck")["processes"];
    ASSERT_EQ(processes.size(), 1);
    EXPECT_EQ(processes[0]["comm"], "deaf");
    EXPECT_EQ(processes[0]["causes"][0], "ignored");
    EXPECT_THAT(foster.Events("reap"), SizeIs(1));
    EXPECT_THAT(foster.err(), Not(HasSubstr("foster-explain")));
  }

  pid_t EngineOf(Sandbox& foster) const {
    return GetParam().with_keeper ? foster.Named("foster-keeper").at(0).pid
                                  : foster.pid();
  }
};
INSTANTIATE_TEST_SUITE_P(, Helpers,
                         testing::Values(Way{Mode::kPid1, false},
                                         Way{Mode::kPid1, true},
                                         Way{Mode::kSubreaper, false},
                                         Way{Mode::kSubreaper, true}),
                         testing::PrintToStringParamName());

TEST_P(Helpers, ThatCrashesLeavesABriefList) {
  options_.before_exec = CrashHelpers;
  Sandbox& foster = Start("--timeout-stop 2s -- " + kDeaf);
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectKillInBrief(foster, "has died");
}

TEST_P(Helpers, ThatBlocksLeavesABriefList) {
  Sandbox& foster = Start("--timeout-stop 2s -- " + kDeafAndUnreadable);
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectKillInBrief(foster, "did not answer in time");
}

TEST_P(Helpers, ThatIsStoppedLeavesABriefList) {
  Sandbox& foster = Start("--timeout-stop 2s -- " + kDeafAndUnreadable);
  ASSERT_TRUE(foster.AwaitOut("up"));
  const pid_t engine = EngineOf(foster);
  foster.Signal(SIGTERM);
  const pid_t helper = AwaitHelper(foster, engine);
  ASSERT_NE(helper, 0);
  kill(helper, SIGSTOP);
  ExpectKillInBrief(foster, "did not answer in time");
}

TEST_P(Helpers, ThatCannotBeForkedLeavesABriefList) {
  SKIP_UNLESS_STRACE();
  Sandbox& foster = Start("--timeout-stop 2s -- " + kDeaf);
  ASSERT_TRUE(foster.AwaitOut("up"));
  const Injection no_pids(EngineOf(foster), "clone,?fork", "error=EAGAIN");
  ExpectKillInBrief(foster, "cannot fork");
}

IN_BOTH_MODES(BlockedHelper);

TEST_P(BlockedHelper, IsNoMemberOfTheJobAndDoesNotKeepItFromEnding) {
  Sandbox& foster = Serve("--strict --pause");
  Do("spawn j -- " + kDeafAndUnreadable);
  ASSERT_TRUE(foster.AwaitOut("up"));
  const SeenProcess leader = foster.Named("deaf").at(0);
  ReplyFifo asker(control());
  asker.Send("explain j");
  const pid_t helper = AwaitHelper(foster, leader.parent);
  ASSERT_NE(helper, 0);
  EXPECT_NE(getpgid(helper), getpgid(leader.pid));
  {
    // Not even a helper that cannot be reaped holds the job up.
    const Hold held(helper);
    kill(leader.pid, SIGUSR1);
    const Json::Value end = foster.AwaitEvent("end");
    EXPECT_EQ(end["outcome"], "exited");
    EXPECT_EQ(end["leaked"], 0);
  }
  EXPECT_EQ(asker.Await(foster)["ok"], true);
  ExpectCleanStop(foster, 0);
  // It has outlived its keeper, and is no stray for that.
  EXPECT_THAT(foster.Events("reap"), SizeIs(1));
  EXPECT_THAT(foster.err(), Not(HasSubstr("orphan")));
}

// A helper that was killed before it first ran still has its keeper's name.
TEST_P(BlockedHelper, IsNoStrayUnderItsKeepersNameEither) {
  Sandbox& foster = Launch(
      "sh -c 'mkfifo go; (read _ <go; victim daemon [ name foster-keeper ] "
      "daemon [ name other ] say done) & exec \"$@\"' - foster --events fd:3 "
      "-- sh -c 'echo >go; exec sleep 600'");
  ASSERT_TRUE(foster.AwaitOut("done"));
  EXPECT_TRUE(foster.Await([&] { return foster.Processes().size() == 3; }));
  ExpectCleanStop(foster, 143);
  Words reaped;
  for (const Json::Value& reap : foster.Events("reap"))
    reaped.push_back(reap["comm"].asString());
  EXPECT_THAT(reaped, Contains("other"));
  EXPECT_THAT(reaped, Not(Contains("foster-keeper")));
}

TEST_P(BlockedHelper, IsKilledWithItsJobAndIsInNoEvent) {
  Sandbox& foster = Serve("-- " + kDeafAndUnreadable);
  ASSERT_TRUE(foster.AwaitOut("up"));
  const SeenProcess leader = foster.Named("deaf").at(0);
  ReplyFifo asker(control());
  asker.Send("explain");
  ASSERT_NE(AwaitHelper(foster, leader.parent), 0);
  kill(leader.pid, SIGUSR1);
  EXPECT_EQ(foster.Wait(), 128 + SIGUSR1);
  EXPECT_THAT(foster.Processes(), IsEmpty());
  EXPECT_THAT(foster.Events("reap"), SizeIs(1));
}

TEST_P(BlockedHelper, DiesWithItsKeeper) {
  Sandbox& foster = Serve();
  Do("spawn j -- " + kDeafAndUnreadable);
  ASSERT_TRUE(foster.AwaitOut("up"));
  const pid_t keeper = foster.Named("deaf").at(0).parent;
  ReplyFifo asker(control());
  asker.Send("explain j");
  ASSERT_NE(AwaitHelper(foster, keeper), 0);
  kill(keeper, SIGKILL);
  EXPECT_TRUE(
      foster.Await([&] { return foster.Named("foster-explain").empty(); }));
  EXPECT_THAT(foster.Named("deaf"), SizeIs(1));
}

TEST_P(BlockedHelper, DelaysNoSignalAndItsRequestGetsABriefAnswer) {
  Sandbox& foster = Serve(
      "-- sh -c 'mkfifo never; mount --bind never /proc/$$/wchan; exec victim "
      "count USR1 say up await say got pause'");
  ASSERT_TRUE(foster.AwaitOut("up"));
  const pid_t keeper = foster.Named("victim").at(0).parent;
  ReplyFifo asker(control());
  asker.Send("explain");
  ASSERT_NE(AwaitHelper(foster, keeper), 0);
  foster.Signal(SIGUSR1);
  ASSERT_TRUE(foster.AwaitOut("got"));
  EXPECT_FALSE(asker.HasReply());
  EXPECT_THAT(asker.Await(foster)["text"].asString(),
              HasSubstr("did not answer in time"));
  EXPECT_TRUE(
      foster.Await([&] { return foster.Named("foster-explain").empty(); }));
}

TEST_P(BlockedHelper, OnlyAFewRunAtOnceAndTheOtherJobsGetTheirTurn) {
  constexpr int kJobs = 20;
  Sandbox& foster = Serve();
  for (int job = 0; job < kJobs; ++job)
    Do(absl::StrCat("spawn j", job, " -- ", kDeaf));
  ASSERT_TRUE(foster.AwaitOut("up", kJobs));
  EXPECT_EQ(Do("explain")["processes"].size(), kJobs);
  for (int job = 0; job < kJobs; ++job)
    Do(absl::StrCat("spawn b", job, " -- ", kDeafAndUnreadable));
  ASSERT_TRUE(foster.AwaitOut("up", 2 * kJobs));
  // On a loaded machine the keepers may ask so far apart that all get a turn.
  EXPECT_TRUE(Eventually([&] {
    return absl::StrContains(Do("explain")["text"].asString(), "too many jobs");
  }));
}

}  // namespace
}  // namespace foster
