// Hosts with no /proc, with another namespace's, or with no `children` file.
#include <fcntl.h>
#include <sys/mount.h>

#include "absl/strings/str_cat.h"
#include "reaper/os/files.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

enum class Host { kNoProc, kForeignProc, kNoChildrenFile };

class PoorHosts : public FosterTest,
                  public testing::WithParamInterface<std::tuple<Mode, Host>> {
 protected:
  PoorHosts() {
    options_.mode = std::get<0>(GetParam());
    if (host() == Host::kNoProc) options_.proc = ProcMount::kNone;
    if (host() == Host::kForeignProc) options_.proc = ProcMount::kForeign;
    if (host() != Host::kNoChildrenFile) return;
    options_.before_exec = [] {
      mount("tmpfs", absl::StrCat("/proc/", getpid(), "/task").c_str(), "tmpfs",
            0, nullptr);
    };
  }

  static Host host() { return std::get<1>(GetParam()); }
};

std::string NameOf(const testing::TestParamInfo<PoorHosts::ParamType>& info) {
  constexpr const char* kHosts[] = {"NoProc", "ForeignProc", "NoChildrenFile"};
  const auto [mode, host] = info.param;
  return testing::PrintToString(mode) + kHosts[static_cast<int>(host)];
}

INSTANTIATE_TEST_SUITE_P(
    , PoorHosts,
    testing::Combine(testing::Values(Mode::kPid1, Mode::kSubreaper),
                     testing::Values(Host::kNoProc, Host::kForeignProc,
                                     Host::kNoChildrenFile)),
    NameOf);

TEST_P(PoorHosts, GroupAndDaemonEachGetOneTerm) {
  Sandbox& foster = Start(
      "--kill-signal RTMIN -- victim daemon [ count RTMIN say up await sleep "
      "200 report daemon ] "
      "fork [ count RTMIN say up await sleep 200 report member ] pause");
  ASSERT_TRUE(foster.AwaitOut("up", 2));
  ExpectCleanStop(foster, 128 + 34);
  EXPECT_THAT(foster.out(), HasSubstr("daemon got 1"));
  EXPECT_THAT(foster.out(), HasSubstr("member got 1"));
}

TEST_P(PoorHosts, KillReachesEverythingAndSaysWhatItCannotSee) {
  Sandbox& foster = Start(
      "--timeout-stop 100ms -- victim ignore TERM daemon [ daemon [ say up "
      "pause ] pause ] pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 137);
  EXPECT_EQ(foster.AwaitEvent("end")["empty"], true);
  EXPECT_THAT(
      foster.err(),
      HasSubstr(host() == Host::kNoChildrenFile ? "ignores TERM" : "no /proc"));
}

TEST_P(PoorHosts, LeakIsStopped) {
  Sandbox& foster =
      Start("--linger 10ms -- victim fork [ setsid pause ] exit 4");
  EXPECT_EQ(foster.Wait(), 4);
  EXPECT_THAT(foster.Processes(), IsEmpty());
  EXPECT_EQ(foster.AwaitEvent("end")["leaked"], 1);
}

TEST_P(PoorHosts, CloseAndALostKeeperSpareTheOtherJobs) {
  Sandbox& foster = Serve();
  for (const char* name : {"a", "b", "c"}) {
    Do(absl::StrCat("spawn ", name, " -- victim name ", name,
                    " daemon [ say up pause ] pause"));
  }
  ASSERT_TRUE(foster.AwaitOut("up", 3));
  EXPECT_EQ(Do("close a --wait")["outcome"], "stopped");
  EXPECT_THAT(foster.Named("a"), IsEmpty());
  kill(foster.Named("b").at(0).parent, SIGKILL);
  EXPECT_EQ(Do("wait b")["outcome"], "lost");
  EXPECT_THAT(foster.Named("b"), IsEmpty());
  EXPECT_TRUE(foster.AwaitState("c", 'S', 2));
  ExpectCleanStop(foster, 0);
}

// With no /proc to reopen it through, a timer bounds the write.
TEST_P(PoorHosts, FullStderrDoesNotBlock) {
  Sandbox& foster = Start(
      "-v --timeout-stop 50ms -- sh -c 'trap \"\" TERM; exec victim spew "
      "1000000 >&2'");
  foster.Stall(Sandbox::kErr);
  ASSERT_TRUE(foster.AwaitState("victim", 'S'));
  ExpectCleanStop(foster, 137);
}

}  // namespace
}  // namespace foster
