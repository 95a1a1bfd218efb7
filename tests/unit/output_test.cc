// Queues that never block, and the statistics of `repeat`.
#include <gmock/gmock.h>
#include <sys/socket.h>

#include "init/repeat/draws.h"
#include "init/repeat/tally.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/output/outlet.h"

namespace foster {
namespace {

TEST(Outlets, DropTheLeastImportantFirstAndKeepTheOrder) {
  const FdPair sockets = MakeSocketPair(SOCK_STREAM).value();
  while (WriteAll(sockets.ours.get(), "x")) {
  }
  Outlet outlet(sockets.ours.get(), FdWriter::Sharing::kPrivate, 4);
  outlet.Write("A");
  outlet.Write("n", Priority::kNormal);
  for (const char* low : {"1", "2", "3"}) outlet.Write(low, Priority::kLow);
  outlet.Write("B");
  outlet.Write("m", Priority::kNormal);
  outlet.Write("C");
  EXPECT_EQ(outlet.TakeDropped(), 4);

  std::string received;
  ReadAll(sockets.theirs.get(), SIZE_MAX, received);
  RunLoopUntil([&outlet] { return outlet.idle(); }, Now() + absl::Seconds(20));
  ReadAll(sockets.theirs.get(), SIZE_MAX, received);
  EXPECT_EQ(received.substr(received.rfind('x') + 1), "ABmC");
}

TEST(Statistics, WilsonIntervalMatchesKnownValues) {
  const struct {
    int count;
    int total;
    double low;
    double high;
  } cases[] = {{81, 263, 0.2553, 0.3662},
               {15, 148, 0.0624, 0.1605},
               {0, 20, 0, 0.1611},
               {1, 29, 0.0061, 0.1718}};
  for (const auto& [count, total, low, high] : cases) {
    EXPECT_NEAR(WilsonInterval(count, total).first, low, 5e-5);
    EXPECT_NEAR(WilsonInterval(count, total).second, high, 5e-5);
  }
}

TEST(Statistics, DelaysCoverTheirRangeAndTimesHaveAMedian) {
  const RepeatSettings repeat = {.delay_least = absl::Milliseconds(10),
                                 .delay_most = absl::Milliseconds(20),
                                 .seed = 3};
  Tally tally(repeat);
  for (int run = 1; run <= 2001; ++run) {
    const absl::Duration delay = DrawDelay(repeat, run);
    ASSERT_TRUE(delay >= repeat.delay_least && delay <= repeat.delay_most);
    tally.Add({.number = run,
               .result = delay < absl::Milliseconds(12) ? Result::kHang
                                                        : Result::kPass,
               .delay = delay,
               .signal_to_empty = absl::Milliseconds(run)});
  }
  for (const Tally::DelayBin& bin : tally.delay_bins()) {
    EXPECT_NEAR(static_cast<double>(bin.runs), 200, 60);
    EXPECT_EQ(bin.bad, bin.from < absl::Milliseconds(12) ? bin.runs : 0);
  }
  EXPECT_EQ(tally.signal_to_empty().Median(), absl::Seconds(1));
  EXPECT_EQ(tally.signal_to_empty().longest(), absl::Milliseconds(2001));
}

}  // namespace
}  // namespace foster
