// foster's time spans against systemd's own parser.
#include "absl/strings/str_cat.h"
#include "config/values/time_span.h"
#include "tests/support/host.h"

namespace foster {
namespace {

constexpr const char* kSpellings[] = {
    "90", "0", "1min 30s", "1min30", "250ms", "infinity", " infinity ", "1.5",
    ".5s", "1 2", "1h2", "+5s", "5 s", "1M", "1m", "2 months", "1y 12month",
    "3w", "2 days", "1hr", "1µs", "1μs", "7usec", "55s500ms", "300ms20s 5day",
    "1s.5", "12.34 .56", "1.1234567s", "0.0000001", "0.5min", "007", "1s+2s",
    "584541y", "\t3\n",
    // Bad ones.
    "", " ", "5.", "3.s", "1.2.3", "-1", "-0", "1s -1", "+.5", "1+2", "+", ".",
    "s", "5S", "5x", "1ns", "1secs", "1 sec onds", "1e3", "0x10", "1,5s",
    "1:30", "Infinity", "inf", "infinity 1", "1 infinity", "600000y",
    "584541y 584541y", "9223372036854775808us", "18446744073709551615us"};

TEST(TimeSpans, AgreeWithSystemdAnalyze) {
  SKIP_UNLESS(HasProgram("systemd-analyze"),
              "systemd-analyze is not installed");
  for (const char* spelling : kSpellings) {
    const ShellResult theirs =
        Shell(absl::StrCat("set -o pipefail; systemd-analyze timespan -- '",
                           spelling, "' | sed -n 's/^ *[uμ]*s: //p'"));
    const absl::StatusOr<absl::Duration> ours = ParseTimeSpan(spelling);
    ASSERT_EQ(ours.ok(), theirs.status == 0) << spelling;
    if (!ours.ok()) continue;
    const uint64_t micros = std::stoull(theirs.output);
    EXPECT_EQ(*ours, micros == UINT64_MAX
                         ? absl::InfiniteDuration()
                         : absl::Seconds(micros / 1'000'000) +
                               absl::Microseconds(micros % 1'000'000))
        << spelling;
  }
}

}  // namespace
}  // namespace foster
