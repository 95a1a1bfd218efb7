// Orphans, and children that are not the job's.
#include <set>

#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_BOTH_MODES(Reaping);

TEST_P(Reaping, EveryOrphanIsReapedAndReportedOnce) {
  Sandbox& foster = Start("-- victim orphans 300 say done pause");
  ASSERT_TRUE(
      foster.Await([&] { return foster.Events("reap").size() >= 300; }));
  ASSERT_TRUE(foster.AwaitOut("done"));
  EXPECT_THAT(foster.Processes(), SizeIs(2));
  ExpectCleanStop(foster, 143);
  std::set<int> pids;
  for (const Json::Value& reap : foster.Events("reap")) {
    EXPECT_TRUE(pids.insert(reap["pid"].asInt()).second);
    EXPECT_EQ(reap["comm"], "victim");
    EXPECT_EQ(reap["orphan"].asBool(), reap.isMember("code"));
    EXPECT_GT(reap["max_rss_kb"].asInt(), 0);
  }
  EXPECT_THAT(pids, SizeIs(301));
}

TEST_P(Reaping, CrashingOrphansAreNamedButNotWithoutEnd) {
  std::string script = "victim name crasher";
  for (int i = 0; i < 40; ++i) script += " daemon [ raise ABRT ]";
  Sandbox& foster = Complete("foster --linger 1h -- " + script);
  EXPECT_THAT(foster.err(), HasSubstr("crasher["));
  EXPECT_EQ(CountOf(foster.err(), "died of ABRT"), 20);
  EXPECT_EQ(
      Complete("foster --linger 1h -- victim daemon [ raise TERM ]").err(), "");
  EXPECT_THAT(
      Complete("foster -w --linger 1h -- victim daemon [ exit 3 ]").err(),
      HasSubstr("exited with 3"));
}

TEST_P(Reaping, InheritedChildrenAreNeitherSignalledNorCutShort) {
  Sandbox& foster = Launch(
      "bash -c 'exec > >(trap \"echo signalled\" TERM; cat; sleep 0.1; echo "
      "drained); "
      "exec foster --strict --linger 1h -- victim say up pause'");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 143);
  EXPECT_EQ(foster.out(), "up\ndrained\n");
}

}  // namespace
}  // namespace foster
