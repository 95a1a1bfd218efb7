// The worst day: system calls fail, and keepers and files are taken away.
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"
#include "tests/hard/injection.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

using testing::StartsWith;

IN_BOTH_MODES(Faults);

pid_t KeeperOf(Sandbox& foster, const std::string& comm) {
  for (const SeenProcess& process : foster.Named(comm)) {
    if (ReadProcess(process.parent).value_or(Process()).comm == "foster-keeper")
      return process.parent;
  }
  ADD_FAILURE() << "no keeper for " << comm;
  return foster.pid();
}

TEST_P(Faults, SpawnIsRefusedWhileForkOrSocketpairFails) {
  SKIP_UNLESS_STRACE();
  Sandbox& foster = Serve("-- sleep 600");
  foster.AwaitEvent("ready");
  for (const char* calls : {"clone,?fork", "socketpair"}) {
    const Injection failing(foster.pid(), calls, "error=ENOMEM");
    EXPECT_THAT(Refusal("spawn a -- true"), StartsWith("failed"));
    EXPECT_THAT(ListedJobs(), ElementsAre("main running"));
  }
  Do("spawn a --wait -- true");
  ExpectCleanStop(foster, 143);
  ExpectEachStartHasOneEnd(foster);
}

TEST_P(Faults, StopIsOnTimeWhicheverCallFails) {
  SKIP_UNLESS_STRACE();
  for (const char* calls :
       {"clone,?fork", "socketpair", "openat,?open", "write", "epoll_ctl",
        "readlinkat,?readlink", "getpgid", "lseek", "rt_sigtimedwait"}) {
    Sandbox& foster =
        Start("-v --timeout-stop 50ms --exec-stop true -- " + kDeaf);
    ASSERT_TRUE(foster.AwaitOut("up"));
    const Injection failing(foster.pid(), calls, "error=EIO");
    const absl::Time asked = Now();
    EXPECT_EQ(foster.Stop(), 137) << calls;
    EXPECT_THAT(foster.Processes(), IsEmpty()) << calls;
    // With no write there is no event, so then the test's own clock must do.
    if (calls == std::string("write")) {
      EXPECT_LE(Now() - asked, 2 * kLateness);
    } else {
      ExpectKillAfter(foster, absl::Milliseconds(150));
    }
  }
}

TEST_P(Faults, KillIsRepeatedUntilItWorks) {
  SKIP_UNLESS_STRACE();
  Sandbox& foster = Start("--timeout-stop 50ms -- victim say up pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  {
    const Injection failing(foster.pid(), "kill", "error=EAGAIN");
    foster.Signal(SIGTERM);
    foster.AwaitEvent("stuck");
  }
  EXPECT_EQ(foster.Wait(), 137);
  EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "killed");
}

TEST_P(Faults, ProcessThatLeavesItsGroupJustBeforeTheSignalStillGetsIt) {
  SKIP_UNLESS_STRACE();
  Sandbox& foster = Start(
      "-- victim fork [ name leaver count USR1 say up await setsid say left "
      "pause ] pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  {
    const Injection stalled(foster.pid(), "kill", "delay_enter=600s");
    foster.Signal(SIGTERM);
    ASSERT_TRUE(Eventually([&] {
      return Slurp(ProcPath(foster.pid(), "syscall"))
          .starts_with(absl::StrCat(SYS_kill, " "));
    }));
    kill(foster.Named("leaver").at(0).pid, SIGUSR1);
    ASSERT_TRUE(foster.AwaitOut("left"));
  }
  EXPECT_EQ(foster.Wait(), 143);
  EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "stopped");
}

TEST_P(Faults, RequestsAreServedWhileTheKernelRefusesToWatch) {
  SKIP_UNLESS_STRACE();
  Sandbox& foster = Serve();
  const Injection failing(foster.pid(), "epoll_ctl", "error=ENOSPC");
  Do("spawn a -- sleep 600");
  EXPECT_EQ(Do("close a --wait")["outcome"], "stopped");
}

TEST_P(Faults, NoDescriptorsLeft) {
  options_.before_exec = [] {
    const rlimit few = {32, 32};
    setrlimit(RLIMIT_NOFILE, &few);
  };
  Sandbox& foster = Serve();
  size_t jobs = 0;
  while (jobs < 32 &&
         Ask(absl::StrCat("spawn j", jobs, " -- sleep 600"))["ok"] == true)
    ++jobs;
  std::list<ReplyFifo> waiting;
  for (int i = 0; i < 4; ++i) waiting.emplace_back(control()).Send("wait j0");
  EXPECT_THAT(Refusal("wait j0"),
              StartsWith("budget: foster has used up its 32 descriptors"));
  EXPECT_THAT(ListedJobs(), SizeIs(jobs));
  ExpectCleanStop(foster, 0);
}

TEST_P(Faults, NoPidsLeft) {
  SKIP_UNLESS(IsRoot(), "the limit needs a user of its own");
  const std::string user = std::to_string(1'000'000 + getpid());
  chmod(home_.path().c_str(), 0777);
  // foster, then two for each job; the keeper of the third job cannot fork.
  Sandbox& foster =
      Launch(absl::StrCat("setpriv --reuid ", user, " --regid ", user,
                          " --clear-groups prlimit --nproc=6 foster --events "
                          "fd:3 --control ctl --pause"));
  Adopt(foster);
  Do("spawn a -- sleep 600");
  Do("spawn b -- sleep 600");
  EXPECT_THAT(Refusal("spawn c -- sleep 600"), HasSubstr("cannot fork"));
  EXPECT_THAT(ListedJobs(), SizeIs(2));
  ExpectCleanStop(foster, 0);
  ExpectEachStartHasOneEnd(foster);
}

TEST_P(Faults, FullDiskLeavesWholeLinesAndTheEventsResume) {
  options_.before_exec = [] {
    mkdir("disk", 0755);
    mount("tmpfs", "disk", "tmpfs", 0, "size=64k");
    WriteFile("disk/ballast", std::string(56 << 10, 'x')).IgnoreError();
  };
  Sandbox& foster = Launch("foster --events disk/log --control ctl --pause");
  Adopt(foster);
  const std::string disk = ProcPath(foster.pid(), "root") + home_ / "disk";
  for (int i = 0; i < 30; ++i) Do("spawn a --wait -- true");
  EXPECT_TRUE(foster.AwaitErr("No space left"));
  EXPECT_THAT(Slurp(disk + "/log"), testing::EndsWith("}\n"));
  unlink((disk + "/ballast").c_str());
  Do("spawn a --wait -- true");
  int ends = 0;
  for (const absl::string_view line :
       absl::StrSplit(Slurp(disk + "/log"), '\n', absl::SkipEmpty())) {
    ends += ReadJson(std::string(line))["event"] == "end" ? 1 : 0;
  }
  EXPECT_EQ(ends, 31);
  ExpectCleanStop(foster, 0);
}

TEST_P(Faults, KilledKeepersJobIsLostAndWhatItHeldIsStopped) {
  Sandbox& foster = Serve("-- victim name main daemon [ say up pause ] pause");
  Do("spawn a --timeout-stop 1s -- victim name a daemon [ count TERM say up "
     "await report polite ] "
     "daemon [ ignore TERM say up pause ] pause");
  ASSERT_TRUE(foster.AwaitOut("up", 3));
  kill(KeeperOf(foster, "a"), SIGKILL);
  const Json::Value end = Do("wait a");
  EXPECT_EQ(end["outcome"], "lost");
  EXPECT_EQ(end["status"], 125);
  EXPECT_EQ(end["empty"], true);
  EXPECT_THAT(foster.Named("a"), IsEmpty());
  EXPECT_TRUE(foster.AwaitOut("polite got 1"));
  EXPECT_TRUE(foster.AwaitState("main", 'S', 2));

  kill(KeeperOf(foster, "main"), SIGKILL);
  EXPECT_EQ(foster.Wait(), 125);
  EXPECT_THAT(foster.Processes(), IsEmpty());
  ExpectEachStartHasOneEnd(foster);
}

TEST_P(Faults, OrphanOfAnInheritedChildIsSparedWhenAKeeperIsKilled) {
  mkfifo((home_ / "go").c_str(), 0600);
  Sandbox& foster = Launch(
      "sh -c '(read x < go; victim name spared daemon [ say up pause ]) & "
      "exec foster --control ctl --pause'");
  Adopt(foster);
  Do("spawn a -- victim name a daemon [ say up pause ] pause");
  EXPECT_TRUE(WriteAll(Open(home_ / "go", O_WRONLY).get(), "now\n"));
  ASSERT_TRUE(foster.AwaitOut("up", 2));
  kill(KeeperOf(foster, "a"), SIGKILL);
  EXPECT_EQ(Do("wait a")["outcome"], "lost");
  EXPECT_THAT(foster.Named("a"), IsEmpty());
  EXPECT_TRUE(foster.AwaitState("spared", 'S'));
}

TEST_P(Faults, KeeperThatIsKilledDuringAStopMovesNoDeadline) {
  Sandbox& foster = Serve();
  Do("spawn a --timeout-stop 1h -- " + kDeaf);
  ASSERT_TRUE(foster.AwaitOut("up"));
  Do("close a --timeout-stop 1s");
  Do("explain a");  // The keeper has had the close by now.
  kill(KeeperOf(foster, "deaf"), SIGKILL);
  EXPECT_EQ(Do("wait a")["step"], "KILL");
  foster.AwaitEvent("end");
  EXPECT_LE(
      TimeOf(foster.Events("step").back()) - TimeOf(foster.Events("step")[0]),
      absl::Seconds(1) + kLateness);
}

TEST_P(Faults, LostJobCanStillBeHurried) {
  Sandbox& foster = Serve();
  Do("spawn a --timeout-stop 1h -- " + kDeaf);
  ASSERT_TRUE(foster.AwaitOut("up"));
  kill(KeeperOf(foster, "deaf"), SIGKILL);
  ASSERT_TRUE(foster.AwaitErr("keeper was killed"));
  EXPECT_THAT(Strings(ProcessNamed(Do("explain a"), "deaf")["causes"]),
              Contains("ignored"));
  EXPECT_EQ(Do("close a --wait --timeout-stop 10ms")["outcome"], "lost");
}

TEST_P(Faults, StoppedKeeperIsContinued) {
  Sandbox& foster = Serve("--timeout-stop 50ms -- " + kDeaf);
  ASSERT_TRUE(foster.AwaitOut("up"));
  kill(KeeperOf(foster, "deaf"), SIGSTOP);
  ExpectCleanStop(foster, 137);
}

TEST_P(Faults, VanishedFifoIsMadeAgain) {
  Sandbox& foster = Start("--control run/deep/ctl -- sleep 600");
  const std::string list = "foster ctl --control run/deep/ctl --retry 1h list";
  Complete(list);
  for (const char* removed : {"run", "run/deep/ctl", "run/deep/ctl.d"}) {
    std::filesystem::remove_all(home_ / removed);
    EXPECT_THAT(Complete(list).out(), HasSubstr("sleep 600"));
  }
  ExpectCleanStop(foster, 143);
}

TEST_P(Faults, OutOfMemoryKillIsCalledThat) {
  // The counter is a file, so a plain one can stand in for the cgroup's.
  home_.Write("job", R"(
    count() { echo oom_kill $1 | tee memory.events > memory/memory.oom_control; }
    kill_orphan() { (sh -c 'kill -KILL $$' &); sleep 0.02; }
    kills=4
    until grep -q likely log; do kills=$((kills + 1)); count $kills; kill_orphan; done
    while tail -n 1 log | grep -q likely; do kill_orphan; done
    cat log
  )");
  Sandbox& shell = Complete(
      "sh -c 'mount -t tmpfs tmpfs /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir "
      "memory; exec foster -- sh $OLDPWD/job 2>log'");
  // Each counted kill explains one death, and the next one stands alone.
  EXPECT_THAT(
      shell.out(),
      testing::ContainsRegex(
          "died of KILL, likely an out-of-memory kill.*died of KILL\n"));
}

TEST_P(Faults, ShellThatPassesOnAnOutOfMemoryKillIsNamed) {
  home_.Write("job", R"(
    kills=4
    until grep -q likely log; do
      kills=$((kills + 1)); echo oom_kill $kills | tee memory.events > memory/memory.oom_control
      (sh -c 'kill -KILL $$' &); sleep 0.02
    done
    while tail -n 1 log | grep -q likely; do (sh -c 'kill -KILL $$' &); sleep 0.02; done
    echo oom_kill $((kills + 1)) | tee memory.events > memory/memory.oom_control
    # An orphan that gets no line must not use that kill up.
    orphan=$(sh -c 'sleep 0.05; exit 137' >&- & echo $!)
    while test -e /proc/$orphan; do sleep 0.02; done
    exit 137
  )");
  Sandbox& shell = Complete(
      "sh -c 'mount -t tmpfs tmpfs /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir "
      "memory; foster -- sh $OLDPWD/job 2>log; tail -n 1 log'");
  EXPECT_THAT(shell.out(), testing::ContainsRegex(
                               R"(sh\[[0-9]+\] exited with 137, likely)"));
}

TEST_P(Faults, JobOfTheFileThatCannotBeForkedEndsTheStart) {
  SKIP_UNLESS_STRACE();
  home_.Write("conf", "[Job a]\nReadyPath=go\nExecStart=sleep 600\n");
  Sandbox& foster = Start("--config conf -- true");
  foster.AwaitEvent("start");
  const Injection failing(foster.pid(), "clone,?fork", "error=EAGAIN");
  home_.Write("go", "");
  EXPECT_EQ(foster.Wait(), 125);
  EXPECT_THAT(foster.err(), HasSubstr("cannot fork"));
}

TEST_P(Faults, ReadyCheckIsTriedAgainAfterItsPipeOrForkHasFailed) {
  SKIP_UNLESS_STRACE();
  home_.Write("conf",
              "[Job a]\nReadyPath=go\nReadyExec=true\nExecStart=sleep 600\n");
  for (const char* calls : {"pipe2", "clone,?fork"}) {
    std::filesystem::remove(home_ / "go");
    Sandbox& foster = Start("--config conf -- true");
    foster.AwaitEvent("start");
    const Injection failing(foster.Named("foster-keeper").at(0).pid, calls,
                            "error=ENOMEM:when=1..2");
    home_.Write("go", "");
    EXPECT_EQ(foster.Wait(), 0) << calls;
  }
}

TEST_P(Faults, RunThatComesWhileTheFifoChangesHandsGetsItsStreams) {
  SKIP_UNLESS_STRACE();
  Sandbox& foster = Launch(
      "strace -D -qq -o /dev/null -e inject=fchownat:delay_enter=300ms "
      "foster --pause --user nobody --control ctl");
  EXPECT_EQ(
      Complete("foster ctl --control ctl --retry 19s run -- echo ran").out(),
      "ran\n");
  foster.Signal(SIGKILL);
}

TEST_P(Faults, SetUpThatFailsIsNamedAndStartsNothing) {
  for (const auto& [call, cause] :
       {std::pair(SYS_signalfd4, "signalfd"),
        std::pair(SYS_setpgid, "process group"),
        std::pair(SYS_setsid, "session"), std::pair(SYS_ioctl, "PTY")}) {
    options_.before_exec = [call = call] { RefuseSystemCalls({call}, EIO); };
    Sandbox& foster = Complete(
        call == SYS_setpgid ? "foster -- echo ran" : "foster --pty -- echo ran",
        125);
    EXPECT_THAT(foster.err(), HasSubstr(cause));
    EXPECT_EQ(foster.out(), "");
  }
}

TEST_P(Faults, CommandNeverRunsWithPrivilegesThatCouldNotBeDropped) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  for (const auto& [call, flags] :
       {std::pair(SYS_setresuid, "--user nobody"),
        std::pair(SYS_prctl, "--no-new-privileges"),
        std::pair(SYS_prctl, "--capabilities none")}) {
    options_.before_exec = [call = call] { RefuseSystemCalls({call}, EPERM); };
    EXPECT_EQ(
        Complete(absl::StrCat("foster ", flags, " -- echo ran"), 125).out(),
        "");
  }
}

}  // namespace
}  // namespace foster
