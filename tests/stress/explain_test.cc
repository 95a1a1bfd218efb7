// An explanation stays short, and KILL comes, however large the job.
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "reaper/os/clock.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

class Crowds : public FosterTest,
               public testing::WithParamInterface<const char*> {};

TEST_P(Crowds, AreExplainedInAFewLinesAndKilled) {
  options_.private_network = true;
  Sandbox& foster =
      Start(absl::StrCat("--timeout-stop 2s -- sh -c 'python3 " SOURCE_DIRECTORY
                         "/tests/fixtures/crowd.py ",
                         GetParam(),
                         " > up & until test -s up; do sleep 0.1; done; "
                         "foster explain $!; echo explained; wait'"));
  foster.set_patience(absl::Minutes(2));
  ASSERT_TRUE(foster.AwaitOut("explained"));
  foster.Stop();
  EXPECT_THAT(foster.Processes(), IsEmpty());
  EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "killed");
  EXPECT_THAT(foster.out(), HasSubstr("Try ("));
  EXPECT_THAT(foster.err(), HasSubstr("ignores TERM"));
  for (const std::string& text : {foster.out(), foster.err()}) {
    EXPECT_LE(CountOf(text, "\n"), 60);
    EXPECT_LE(text.size(), 6000);
  }
}

INSTANTIATE_TEST_SUITE_P(, Crowds,
                         testing::Values("processes 3000", "threads 3000",
                                         "connections 10000",
                                         "descriptors 10000"));

using Punctuality = FosterTest;

TEST_F(Punctuality, ThousandHungJobsAllGetKillOnTime) {
  constexpr size_t kJobs = 1000;
  Sandbox& foster = Launch(
      "sh -c 'exec foster --pause --control ctl --stop-within 1s --events log "
      "2> err'");
  Adopt(foster);
  for (size_t job = 0; job < kJobs; ++job)
    Do(absl::StrCat("spawn j", job,
                    " -- victim ignore TERM say up read-socket"));
  ASSERT_TRUE(foster.AwaitOut("up", kJobs));
  const absl::Time asked = absl::Now();
  EXPECT_EQ(foster.Stop(), 0);
  std::vector<absl::Duration> kills;
  const std::string log = Slurp(home_ / "log");
  for (const absl::string_view line :
       absl::StrSplit(log, '\n', absl::SkipEmpty())) {
    const Json::Value event = ReadJson(std::string(line));
    if (event["step"] == "KILL" && event["event"] == "step")
      kills.push_back(TimeOf(event) - asked);
  }
  ASSERT_THAT(kills, SizeIs(kJobs));
  const auto [first, last] = std::minmax_element(kills.begin(), kills.end());
  const size_t brief = CountOf(Slurp(home_ / "err"), "Only in brief");
  std::cout << "KILL from " << *first << " to " << *last << "; "
            << kJobs - brief << " explained in full\n";
  EXPECT_LE(*last, absl::Milliseconds(1500));
  EXPECT_LT(brief, kJobs);
}

TEST_F(Punctuality, LargeEpollSetCostsPid1NeitherTimeNorMemory) {
  std::vector<int64_t> peaks;
  for (const char* entries : {"1", "500000"}) {
    Sandbox& foster = Start(absl::StrCat(
        "--timeout-stop 300ms -- victim ignore TERM epoll ", entries));
    ASSERT_TRUE(foster.AwaitOut("watching"));
    foster.Signal(SIGTERM);
    int64_t peak = 0;
    foster.Await([&] {
      peak = std::max(peak,
                      int64_t{atoi(StatusLine(foster.pid(), "VmHWM").c_str())});
      return false;
    });
    peaks.push_back(peak);
    EXPECT_EQ(foster.Wait(), 137);
    // `stuck` follows KILL. The end comes later, as such a set is slow to free.
    const absl::Duration kill = TimeOf(foster.AwaitEvent("stuck")) -
                                TimeOf(foster.AwaitEvent("signal"));
    std::cout << entries << " entries: KILL after " << kill << ", peak " << peak
              << " kB\n";
    EXPECT_LE(kill, absl::Milliseconds(500));
  }
  EXPECT_LE(peaks[1], peaks[0] + 128);
}

TEST_F(Punctuality, TermIsNoLaterForAnExplanationThatIsUnderWay) {
  std::string script = "victim ";
  for (int child = 0; child < 300; ++child) script += "fork [ pause ] ";
  std::vector<absl::Duration> times[2];
  for (int round = 0; round < 30; ++round) {
    Sandbox& foster =
        Serve("-c --linger 0 -- " + script + "count TERM say up await say got");
    ASSERT_TRUE(foster.AwaitOut("up"));
    const ReplyFifo asker(control());
    if (round % 2 == 1) asker.Send("explain");
    absl::SleepFor(absl::Milliseconds(3));
    const absl::Time asked = Now();
    foster.Signal(SIGTERM);
    ASSERT_TRUE(foster.AwaitOut("got"));
    times[round % 2].push_back(Now() - asked);
    foster.Wait();
  }
  for (auto& some : times) std::sort(some.begin(), some.end());
  std::cout << "median without: " << times[0][7] << ", with: " << times[1][7]
            << "\n";
  EXPECT_LE(times[1][7], times[0][7] + absl::Milliseconds(3));
}

}  // namespace
}  // namespace foster
