// A job that restarts for ever costs foster nothing that lasts.
#include <iostream>

#include "tests/support/foster_test.h"

namespace foster {
namespace {

using ManyRestarts = FosterTest;

TEST_F(ManyRestarts, TenThousandLeaveMemoryAndDescriptorsFlat) {
  home_.Write("conf", R"(
    [Job w]
    ExecStart=sh -c 'test ! -e hold || exec sleep 600'
    Restart=always
    RestartSec=0
  )");
  Sandbox& foster = Launch(
      "foster -q --control ctl --events /dev/null --config conf -- sleep 600");
  Adopt(foster);
  // Returns with a run that stays, so that both measures are of one state.
  const auto restart_until = [&](int restarts) {
    for (int seen = 0; seen < restarts && !HasFailure();) {
      const int before = seen;
      EXPECT_TRUE(Eventually([&] {
        for (const Json::Value& job : Json::Value(Do("list")["jobs"]))
          seen = std::max(seen, job["restarts"].asInt());
        return seen >= before + 100;
      }));
    }
    home_.Write("hold", "");
    EXPECT_TRUE(foster.AwaitState("sleep", 'S', 2));
  };
  // By then the table of ended jobs is full.
  restart_until(1500);
  const int64_t memory_kb = foster.StatusField("RssAnon");
  const size_t descriptors = foster.DescriptorCount();
  unlink((home_ / "hold").c_str());
  Do("signal w KILL");
  restart_until(11'500);
  std::cout << "RssAnon went from " << memory_kb << " to "
            << foster.StatusField("RssAnon") << " kB\n";
  EXPECT_LE(foster.StatusField("RssAnon"), memory_kb + 64);
  EXPECT_TRUE(
      Eventually([&] { return foster.DescriptorCount() <= descriptors; }));
  ExpectCleanStop(foster, 143);
}

}  // namespace
}  // namespace foster
