// The manifests of docker/kubernetes, and what docs/kubernetes.md says of pods.
// Each test starts its pods together, since they mostly wait for the kubelet.
#include "tests/container/kubelet.h"

#include "tests/support/manual.h"

namespace foster {
namespace {

using testing::AllOf;
using testing::StartsWith;

std::string Shipped(const std::string& name) {
  return SlurpSource("docker/kubernetes/" + name + ".yaml");
}

std::string TestPod(const std::string& name) {
  return SlurpSource("tests/container/pods/" + name + ".yaml");
}

TEST_F(Kubelet, SidecarServesTheAppToItsEndAndGoesWithIt) {
  const std::string manifest = Shipped("sidecar");
  Create("shipped", manifest);
  Create("failing", Replaced(manifest, "sleep 86400 & wait", "exit 1"));

  ASSERT_TRUE(AwaitReady("shipped"));
  ASSERT_TRUE(AwaitLog("shipped", "app", "hello: exited"));
  Delete("shipped");
  EXPECT_EQ(Log("shipped", "runner"),
            "hello from the app\ngoodbye from the app\n");
  EXPECT_THAT(Log("shipped", "app"), Not(HasSubstr("foster:")));
  EXPECT_EQ(ExitCode("shipped", "app"), 0);
  EXPECT_EQ(ExitCode("shipped", "runner"), 0);

  EXPECT_EQ(AwaitLastPhase("failing"), "Failed");
  EXPECT_EQ(ExitCode("failing", "app"), 1);
  EXPECT_EQ(ExitCode("failing", "runner"), 0);
}

// The app's image holds foster and nothing else.
TEST_F(Kubelet, NativeSidecarRunsAToolForAnAppOfAnotherUserWithNoShell) {
  const std::string manifest = Shipped("native-sidecar");
  const std::string tool = "echo, hello from the sidecar";
  Create("shipped", manifest);
  Create("failing", Replaced(manifest, tool, "sh, -c, 'id >&2; exit 3'"));
  Create("deleted", Replaced(manifest, tool,
                             R"(sh, -c, 'trap "echo got TERM; exit 5" TERM; )"
                             R"(sleep 600 & echo up; wait')"));

  EXPECT_EQ(AwaitLastPhase("shipped"), "Succeeded");
  EXPECT_EQ(Log("shipped", "app"), "hello from the sidecar\n");
  EXPECT_EQ(Log("shipped", "runner"), "");
  EXPECT_EQ(ExitCode("shipped", "runner"), 0);

  EXPECT_EQ(AwaitLastPhase("failing"), "Failed");
  EXPECT_THAT(Log("failing", "app"), StartsWith("uid=1000"));
  EXPECT_EQ(ExitCode("failing", "app"), 3);

  ASSERT_TRUE(AwaitReady("deleted"));
  ASSERT_TRUE(AwaitLog("deleted", "app", "up"));
  Delete("deleted");
  EXPECT_THAT(Log("deleted", "app"), HasSubstr("got TERM\n"));
  EXPECT_EQ(ExitCode("deleted", "app"), 5);
}

TEST_F(Kubelet, ProbesPreStopAndStopDelayDoWhatTheManualSays) {
  Create("probes", TestPod("probes"));
  Create("prestop", TestPod("prestop"));

  ASSERT_TRUE(AwaitReady("prestop"));
  ASSERT_TRUE(AwaitLog("prestop", "app", "worker up"));
  Delete("prestop");
  EXPECT_EQ(Log("prestop", "app"),
            "worker up\nworker closed\nserving, and no longer ready\n");
  EXPECT_EQ(ExitCode("prestop", "app"), 0);

  // A spawned job that is still starting fails none of the probes.
  for (const char* container : {"list", "ready", "ready-main"}) {
    ASSERT_TRUE(AwaitLog("probes", container, "job done")) << container;
    EXPECT_EQ(ExitCode("probes", container), -1) << container;
  }
}

TEST_F(Kubelet, TerminationMessageSaysWhyAContainerEnded) {
  Create("pod", TestPod("messages"));
  EXPECT_THAT(AwaitMessage("pod", "hung"),
              AllOf(HasSubstr("KILL"), HasSubstr("ignores TERM")));
  EXPECT_THAT(AwaitMessage("pod", "own-words"), StartsWith("disk full\n"));
  EXPECT_THAT(AwaitMessage("pod", "killed-by-kubelet"),
              HasSubstr("ignores TERM"));
}

TEST_F(Kubelet, OutOfMemoryKillIsInTheMessageUnlessItTakesFosterToo) {
  Create("pod", TestPod("greedy"));
  const std::string message = AwaitMessage("pod", "app");
  EXPECT_EQ(ExitCode("pod", "app"), 137);
  // Under cgroup v2 the kubelet sets memory.oom.group.
  if (Shell("test -e /sys/fs/cgroup/cgroup.controllers").status == 0) {
    EXPECT_EQ(message, "");
  } else {
    EXPECT_THAT(message, HasSubstr("out-of-memory"));
  }
}

TEST_F(Kubelet, NativeSidecarGetsWhatTheAppLeavesOfTheGracePeriod) {
  const std::string manifest = TestPod("budgets");
  Create("shared", manifest);
  Create("greedy",
         Replaced(manifest, "--stop-within, 1s", "--stop-within, 1h"));
  for (const char* pod : {"shared", "greedy"}) {
    ASSERT_TRUE(AwaitReady(pod));
    ASSERT_TRUE(AwaitLog(pod, "app", "up"));
    ASSERT_TRUE(AwaitLog(pod, "sidecar", "up"));
    Delete(pod);
  }
  EXPECT_EQ(Log("shared", "sidecar"), "up\nsaving\nsaved\n");
  EXPECT_EQ(Log("greedy", "sidecar"), "up\nsaving\n");
  EXPECT_EQ(ExitCode("greedy", "sidecar"), 137);
}

}  // namespace
}  // namespace foster
