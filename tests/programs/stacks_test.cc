// The step `dump` leads to the line at which a real test hangs.
#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "reaper/os/files.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

class Stacks : public FosterTest {
 protected:
  // Runs `command` as another user, under a root with no capability to trace or
  // to set limits, as in Docker. Stops it once it has made the file `up`.
  std::string OutputOfStopped(const std::string& command) {
    chmod(home_.path().c_str(), 0777);
    options_.private_network = true;
    Sandbox& foster = Launch(absl::StrCat(
        "setpriv --bounding-set -sys_ptrace,-sys_resource foster --user nobody "
        "--stop-ladder dump,TERM -- ",
        command));
    foster.set_patience(absl::Minutes(2));
    EXPECT_TRUE(foster.Await(
        [&] { return access((home_ / "up").c_str(), F_OK) == 0; }));
    foster.Stop();
    EXPECT_THAT(foster.Processes(), IsEmpty());
    return foster.err() + foster.out();
  }
};

TEST_F(Stacks, OfGoTest) {
  SKIP_UNLESS(IsRoot() && HasProgram("go"), "it needs go and other users");
  home_.Write("go.mod", "module cfg\n");
  home_.Write("cfg_test.go", R"(package cfg
import ("os"; "sync"; "testing")
func TestMigrate(t *testing.T) {
  var lock sync.RWMutex
  lock.Lock(); os.Create("up"); lock.RLock()
})");
  EXPECT_THAT(
      OutputOfStopped(absl::StrCat("env GOCACHE=", home_ / "cache",
                                   " go test -vet=off ./...")),
      testing::ContainsRegex("asking cfg.test.* with QUIT.*cfg_test.go:5"));
}

TEST_F(Stacks, OfAJvmWhoseOutputIsSwallowed) {
  SKIP_UNLESS(IsRoot() && HasProgram("jcmd"), "it needs a JDK and other users");
  home_.Write(
      "Main.java",
      R"(class Main { public static void main(String[] a) throws Exception {
  new java.io.File("up").createNewFile(); new java.util.concurrent.CountDownLatch(1).await(); } })");
  // jcmd meets a JVM at /tmp/.java_pidN. Other tests' JVMs have low numbers.
  options_.before_exec = [] {
    WriteFile("/proc/sys/kernel/ns_last_pid", "20000").IgnoreError();
  };
  EXPECT_THAT(OutputOfStopped("sh -c 'java Main.java > /dev/null 2>&1; :'"),
              testing::ContainsRegex("with jcmd.*at Main.main.Main.java:2"));
}

TEST_F(Stacks, OfTheOneStuckWorkerAmongMoreThanAreAsked) {
  SKIP_UNLESS(
      IsRoot() && Shell("/usr/bin/python3 -c 'import xdist'").status == 0,
      "it needs pytest-xdist and other users");
  home_.Write("test_all.py", R"(import glob, os, threading, time, pytest
@pytest.mark.parametrize("n", range(6))
def test_report(n):
    if os.environ["PYTEST_XDIST_WORKER"] != "gw0": return open(f"done{n}", "w").close()
    while len(glob.glob("done*")) < 5: time.sleep(0.05)
    open("up", "w"); threading.Event().wait())");
  EXPECT_THAT(OutputOfStopped("/usr/bin/python3 -m pytest -q -n 6 test_all.py"),
              HasSubstr("test_all.py\", line 6 in test_report"));
}

}  // namespace
}  // namespace foster
