// The default limit of 90 s, in real time. All cases wait side by side.
#include <list>

#include "tests/support/foster_test.h"

namespace foster {
namespace {

using DefaultLimit = FosterTest;

TEST_F(DefaultLimit, CutsADrainUnlessThePlatformIsTimingIt) {
  const std::string drains = "victim count TERM say up await sleep 93000";
  home_.Write("conf", "[Job w]\nExecStart=" + drains);
  const std::string spawns =
      " -- sh -c 'foster ctl spawn w -- " + drains + "; exec sleep 600'";
  struct Case {
    std::string arguments;
    const char* job;
    const char* outcome;
    Mode mode = Mode::kPid1;
  };
  const Case cases[] = {
      {"-- " + drains, "main", "stopped"},
      {"--config conf -- sleep 600", "w", "stopped"},
      {"--control a" + spawns, "w", "stopped"},
      {"--control b --stop-ladder TERM" + spawns, "w", "killed"},
      {"--stop-within 1h -- " + drains, "main", "killed"},
      {"-- " + drains, "main", "killed", Mode::kSubreaper},
  };
  std::list<Sandbox*> running;
  for (const Case& one : cases) {
    options_.mode = one.mode;
    Sandbox& foster = *running.emplace_back(&Start(one.arguments));
    ASSERT_TRUE(foster.AwaitOut("up"));
    foster.Signal(SIGTERM);
  }
  options_.mode = Mode::kPid1;
  Sandbox& from_inside =
      Start("-- victim count TERM signal-parent TERM await sleep 93000");
  for (const Case& one : cases) {
    Sandbox& foster = *running.front();
    running.pop_front();
    foster.set_patience(absl::Seconds(120));
    EXPECT_EQ(foster.AwaitEvent("end", one.job)["outcome"], one.outcome)
        << one.arguments;
  }
  EXPECT_EQ(from_inside.Wait(), 137);
}

}  // namespace
}  // namespace foster
