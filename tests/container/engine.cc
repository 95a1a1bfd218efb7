#include "tests/container/engine.h"

#include <fcntl.h>
#include <sched.h>

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

const std::string kScripts = SOURCE_DIRECTORY "/tests/container/";
const std::string kEngines = BUILD_DIRECTORY "/engines/";

}  // namespace

void EngineTest::StartEngine(const std::string& name,
                             const Words& needed_programs) {
  SKIP_UNLESS(IsRoot(), "a container engine needs root");
  SKIP_UNLESS(
      Isolation::CanMakeCgroups(),
      "the engine needs cgroups of its own, with the memory controller");
  // The kubelet uses Docker's containerd.
  for (const std::string& engine : Words{"docker", name}) {
    SKIP_UNLESS(std::filesystem::exists(kEngines + engine),
                "fetch_engines.sh has not fetched " + engine);
  }
  for (const std::string& program : needed_programs) {
    SKIP_UNLESS(HasProgram(program), program + " is not installed");
  }
  options_.environment = {
      absl::StrCat("PATH=", kEngines, "docker/usr/bin:", kEngines,
                   "docker/usr/sbin:", kEngines, "kubelet:/usr/bin:/usr/sbin"),
      absl::StrCat("SOURCE=", SOURCE_DIRECTORY),
      "HOME=" + home_.path(),
      "TERM=dumb",
      "DOCKER_HOST=unix://" + home_ / "docker.sock",
      "DOCKER_BUILDKIT=0"};
  Sandbox& engine =
      engine_
          .emplace(Words{kScripts + "start_" + name + ".sh"}, options_, home_)
          .sandbox();
  engine.set_patience(kEnginePatience);
  ASSERT_TRUE(engine.AwaitOut("\nup\n"));
  // From here on the test and its clients can reach the engine, and no more.
  host_network_ = Open("/proc/self/ns/net", O_RDONLY);
  const Fd network = Open(ProcPath(engine.pid(), "ns/net"), O_RDONLY);
  ASSERT_EQ(setns(network.get(), CLONE_NEWNET), 0);
}

void EngineTest::TearDown() {
  if (!engine_) return;
  if (HasFailure())
    std::cout << Shell("tail -n 5 " + home_ / "engine.log").output;
  setns(host_network_.get(), CLONE_NEWNET);
  engine_.reset();
}

ShellResult EngineTest::Try(const std::string& script) {
  Sandbox shell({"bash", "-ec", "exec 2>&1; " + script}, options_, home_);
  shell.set_patience(kEnginePatience);
  const int status = shell.Wait();
  return {status, shell.out()};
}

std::string EngineTest::Must(const std::string& script) {
  const ShellResult result = Try(script);
  EXPECT_EQ(result.status, 0) << script << "\n" << result.output;
  return result.output;
}

bool EngineTest::Poll(const std::function<bool()>& holds) {
  return engine_->sandbox().Await([&] {
    if (holds()) return true;
    absl::SleepFor(absl::Milliseconds(200));
    return false;
  });
}

bool EngineTest::PollUntilSuccess(const std::string& script) {
  return Try("until " + script + "; do sleep 0.2; done").status == 0;
}

}  // namespace foster
