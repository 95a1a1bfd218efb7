// Load that takes too long for every run of the tests: ./dev stress.
#include <sys/resource.h>
#include <sys/wait.h>

#include "absl/strings/str_cat.h"
#include "reaper/os/clock.h"
#include "reaper/proc/proc_text.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

class Stress : public FosterTest {
 protected:
  // Without events, which the test would have to keep.
  Sandbox& ServeQuietly() {
    Sandbox& foster = Launch("foster --control ctl --pause");
    Adopt(foster);
    return foster;
  }

  // The median time to spawn a job and close it again.
  absl::Duration CycleTime() {
    std::vector<absl::Duration> times;
    for (int i = 0; i < 500; ++i) {
      const absl::Time start = Now();
      Cycle();
      times.push_back(Now() - start);
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  }

  void Cycle() {
    Do(absl::StrCat("spawn c", ++cycles_, " -- busybox sleep 600"));
    ASSERT_EQ(Do(absl::StrCat("close c", cycles_, " --wait"))["outcome"],
              "stopped");
  }

  int cycles_ = 0;
};

TEST_F(Stress, HundredThousandOrphans) {
  Sandbox& foster = Launch(
      "foster --events log -- victim fork [ orphans 50000 ] orphans 50000 reap "
      "say done pause");
  foster.set_patience(absl::Minutes(10));
  ASSERT_TRUE(foster.AwaitOut("done"));
  ASSERT_TRUE(foster.Await([&] { return foster.Processes().size() == 2; }));
  std::cout << "private memory: " << foster.StatusField("RssAnon") << " kB\n";
  EXPECT_LT(foster.StatusField("RssAnon"), 1024);
  ExpectCleanStop(foster, 143);
  EXPECT_EQ(CountOf(Slurp(home_ / "log"), "\"orphan\":true"), 100'000);
}

TEST_F(Stress, KeeperCountsTheEventsThatAStoppedFosterMissed) {
  Sandbox& foster = Serve("-- victim count USR1 say up await orphans 10000");
  foster.set_patience(absl::Minutes(10));
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGSTOP);
  kill(foster.Named("victim").at(0).pid, SIGUSR1);
  // So the keeper's last messages meet a full queue too.
  ASSERT_TRUE(foster.Await([&] { return foster.Named("victim").empty(); }));
  ASSERT_TRUE(foster.AwaitState("foster-keeper", 'S'));
  foster.Signal(SIGCONT);
  EXPECT_EQ(foster.Wait(), 0);
  EXPECT_THAT(foster.Processes(), IsEmpty());
  size_t accounted_for = foster.Events("reap").size();
  EXPECT_LT(accounted_for, 10'000);
  for (const Json::Value& event : foster.Events("dropped"))
    accounted_for += event["count"].asUInt();
  EXPECT_EQ(accounted_for, 10'001);
  ExpectEachStartHasOneEnd(foster);
}

TEST_F(Stress, SignalStormDuringAStopMovesNoDeadline) {
  for (const char* flags : {"", "--control ctl"}) {
    home_.Write("log", "");
    Sandbox& foster =
        Launch(absl::StrCat("foster --events log ", flags,
                            " --timeout-stop 2s -- victim ignore TERM ignore "
                            "HUP ignore RTMIN daemon [ say up pause ] pause"));
    ASSERT_TRUE(foster.AwaitOut("up"));
    const absl::Time start = Now();
    int64_t sent = 0;
    while (!foster.HasEnded() && Now() < start + kPatience) {
      for (int i = 0; i < 100; ++i, sent += 3) {
        for (const int signal : {SIGTERM, SIGHUP, SIGRTMIN})
          kill(foster.pid(), signal);
      }
    }
    const absl::Duration taken = Now() - start;
    std::cout << sent << " signals; exit after " << taken << "\n";
    EXPECT_EQ(foster.Wait(), 137);
    EXPECT_LT(taken, absl::Milliseconds(2200));
    EXPECT_EQ(CountOf(Slurp(home_ / "log"), "\"outcome\":\"killed\""), 1);
  }
}

TEST_F(Stress, ThousandLiveJobsUnderTheUsualDescriptorLimit) {
  for (const rlim_t hard : {1024, 4096}) {
    options_.before_exec = [hard] {
      const rlimit usual = {1024, hard};
      setrlimit(RLIMIT_NOFILE, &usual);
    };
    Sandbox& foster = ServeQuietly();
    absl::Duration at_100;
    for (int job = 1; job <= 1000; ++job) {
      Do(absl::StrCat("spawn j", job, " -- sleep 600"));
      if (job == 100) at_100 = CycleTime();
    }
    const absl::Duration at_1000 = CycleTime();
    std::cout << "a cycle beside 100 jobs: " << at_100
              << "; beside 1000: " << at_1000 << "\n";
    EXPECT_LT(at_1000, at_100 * 2);
    EXPECT_THAT(ListedJobs(), SizeIs(1000));
    Do("spawn limit --wait -- sh -c 'echo limit $(ulimit -Sn)'");
    EXPECT_TRUE(foster.AwaitOut("limit 1024\n"));
    ExpectCleanStop(foster, 0);
  }
}

TEST_F(Stress, HundredThousandCyclesInFlatMemory) {
  Sandbox& foster = ServeQuietly();
  while (cycles_ < 5000 && !HasFailure()) Cycle();
  const int64_t memory = foster.StatusField("RssAnon");
  const size_t descriptors = foster.DescriptorCount();
  while (cycles_ < 100'000 && !HasFailure()) Cycle();
  std::cout << "private memory after 5,000 cycles: " << memory
            << " kB; after 100,000: " << foster.StatusField("RssAnon")
            << " kB\n";
  EXPECT_LE(foster.StatusField("RssAnon"), memory + 128);
  EXPECT_TRUE(
      Eventually([&] { return foster.DescriptorCount() <= descriptors; }));
  EXPECT_THAT(foster.Processes(), SizeIs(1));
}

TEST_F(Stress, StartAndStopOfWaitingJobsTakeLinearTime) {
  const auto times = [this](int jobs) {
    std::string file = "[Job first]\nReadyPath=never\nExecStart=sleep 600\n";
    for (int job = 0; job < jobs; ++job)
      absl::StrAppend(&file, "[Job j", job, "]\nExecStart=x\n");
    home_.Write("conf", file);
    const absl::Time began = absl::Now();
    Sandbox& foster = Start("--config conf -- true");
    const absl::Duration start = TimeOf(foster.AwaitEvent("start")) - began;
    ExpectCleanStop(foster, 143);
    const absl::Duration stop =
        TimeOf(foster.AwaitEvent("exit")) - TimeOf(foster.AwaitEvent("signal"));
    std::cout << jobs << " jobs: start " << start << ", stop " << stop << "\n";
    return std::pair(start, stop);
  };
  const auto [few_start, few_stop] = times(3600);
  const auto [many_start, many_stop] = times(36'000);
  EXPECT_LT(many_start, few_start * 30);
  EXPECT_LT(many_stop, few_stop * 30);
}

TEST_F(Stress, InputPastALimitIsRefusedInBoundedMemory) {
  Sandbox& foster = ServeQuietly();
  SendRaw(control(), std::string(200 << 20, 'x') + "\n");
  Do("list");
  EXPECT_TRUE(foster.AwaitErr("too-long"));
  EXPECT_LT(foster.StatusField("RssAnon"), 1024);
  EXPECT_THAT(
      Complete("prlimit --data=16000000 foster --config /dev/zero -- true", 125)
          .err(),
      HasSubstr("1 MiB"));
}

TEST_F(Stress, RepeatsMemoryGrowsWithNeitherRunsNorOutput) {
  // The largest of repeat and its keepers, which read the output.
  const std::string peak =
      "for pid in 1 $(cat /proc/1/task/1/children); do "
      "grep VmHWM /proc/$pid/status | tr -dc '0-9\\n'; "
      "done | sort -n | tail -1 >> peaks";
  Sandbox& foster =
      Launch("foster repeat -n 20000 -j 2 -- sh -c " +
             QuoteWord("case $FOSTER_RUN in 1) head -c 4000000 /dev/zero;; "
                       "2000) head -c 1000000000 /dev/zero;; 1000|20000) " +
                       peak + ";; esac; echo not ok 1 - t$FOSTER_RUN; false"));
  foster.set_patience(absl::Minutes(10));
  EXPECT_EQ(foster.Wait(), 1);
  const std::vector<pid_t> peaks = ParsePids(Slurp(home_ / "peaks"));
  ASSERT_THAT(peaks, SizeIs(2));
  std::cout << "peak memory: " << peaks[0] << " kB, then " << peaks[1]
            << " kB\n";
  EXPECT_LE(peaks[1], peaks[0] + 1024);
}

}  // namespace
}  // namespace foster
