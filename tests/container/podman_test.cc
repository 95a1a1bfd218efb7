// The images and manifests of docker/, in real containers.
#include "absl/strings/str_cat.h"
#include "tests/container/isolation.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

class Podman : public FosterTest {
 protected:
  void SetUp() override {
    SKIP_UNLESS(IsRoot(), "podman with runc needs root here");
    for (const char* program :
         {"podman", "runc", "conmon", "busybox", "nginx"}) {
      SKIP_UNLESS(HasProgram(program),
                  absl::StrCat(program, " is not installed"));
    }
    FosterTest::SetUp();
    options_.environment = {"SOURCE=" SOURCE_DIRECTORY, "HOME=" + home_.path(),
                            "TERM=dumb"};
  }

  // Runs a function of scenarios.sh.
  Sandbox& Play(const std::string& scenario) {
    const Words argv = {
        "bash", "-c",
        SOURCE_DIRECTORY "/tests/container/scenarios.sh " + scenario};
    return podman_.emplace(argv, options_, home_).sandbox();
  }

  std::string Played(const std::string& scenario) {
    Sandbox& shell = Play(scenario);
    shell.set_patience(kContainerPatience);
    EXPECT_EQ(shell.Wait(), 0);
    return shell.out();
  }

  // Images are built with a storage driver that copies each layer whole.
  static constexpr absl::Duration kContainerPatience = absl::Minutes(3);

 private:
  std::optional<Isolation> podman_;
};

TEST_F(Podman, NginxBehindAWrapperFinishesADownloadReadOnlyAndUnprivileged) {
  // With --init, podman's own init is PID 1 and foster is a subreaper.
  for (const char* scenario : {"download", "download --init"}) {
    const std::string seen = Played(scenario);
    EXPECT_THAT(seen, HasSubstr("Uid:\t65534"));
    EXPECT_THAT(seen, HasSubstr("CapBnd:\t0000000000000000"));
    EXPECT_THAT(seen, HasSubstr("Read-only file system"));
    EXPECT_THAT(seen,
                HasSubstr("stopped in flight\ndownload complete\nexit 0\n"));
    EXPECT_THAT(seen, Not(HasSubstr("KILL after")));
  }
}

TEST_F(Podman, ProcessThatIgnoresTermIsKilledAtFostersDeadline) {
  const std::string seen = Played("deaf");
  EXPECT_THAT(seen, HasSubstr("exit 137"));
  EXPECT_THAT(seen, HasSubstr("ignores TERM"));
  EXPECT_THAT(seen, HasSubstr("exec'd process got TERM"));
}

TEST_F(Podman, RealOutOfMemoryKillIsCalledThat) {
  SKIP_UNLESS(Isolation::CanMakeCgroups(),
              "it needs the memory controller of cgroups");
  const std::string seen = Played("greedy");
  EXPECT_THAT(seen, HasSubstr("likely an out-of-memory kill"));
  EXPECT_THAT(seen, HasSubstr("exit 137"));
}

TEST_F(Podman, CtrlZAndCtrlCBehaveUnderRunIt) {
  options_.terminal = true;
  Sandbox& terminal = Play("interactive");
  terminal.set_patience(kContainerPatience);
  ASSERT_TRUE(terminal.AwaitOut("waiting for keys"));
  terminal.Type("\x1a");
  ASSERT_TRUE(terminal.AwaitOut("continued"));
  terminal.Type("\x03");
  EXPECT_EQ(terminal.Wait(), 130);
}

TEST_F(Podman, ScratchImageAndInitPathAndTestContainerRunACommand) {
  const std::string seen = Played("images");
  EXPECT_THAT(seen, HasSubstr("scratch: foster "));
  EXPECT_THAT(seen, HasSubstr("init: main under 1, exit 3"));
  EXPECT_THAT(seen, HasSubstr("1 of 3 runs went wrong"));
}

TEST_F(Podman, SidecarInAPodServesTheAppAndSignalsNobodyElse) {
  const std::string seen = Played("pod");
  EXPECT_THAT(seen, HasSubstr("hello from the app"));
  EXPECT_THAT(seen, HasSubstr("probe: ready"));
  EXPECT_THAT(seen, testing::ContainsRegex(
                        "runner: user 1000, pid ([2-9]|[0-9]{2,})\n"));
  EXPECT_THAT(seen,
              HasSubstr("orphan adopted by foster-keeper\norphan reaped\n"));
  EXPECT_THAT(seen, HasSubstr("runner exit 0\napp untouched\n"));
}

}  // namespace
}  // namespace foster
