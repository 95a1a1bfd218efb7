// The ways in which foster gets into an image that was built without it.
#include "absl/strings/str_cat.h"
#include "tests/container/kubelet.h"
#include "tests/support/manual.h"

namespace foster {
namespace {

class UnchangedImage : public EngineTest {
 protected:
  void SetUp() override { StartEngine("docker", {"runc", "busybox", "nginx"}); }

  // The image `nginx:stable` has an entrypoint script, as the real one does.
  void BuildImage() {
    Must("mkdir image out; cp bin/foster out");
    home_.Write("image/docker-entrypoint.sh",
                "#!/bin/sh\necho set up\n\"$@\"\n", 0755);
    home_.Write("image/Dockerfile", R"(FROM base
COPY docker-entrypoint.sh /bin/
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["sh", "-c", "echo $FOSTER_JOB under `cat /proc/1/comm`"]
)");
    Must("docker build --quiet --tag nginx:stable image");
    // From here on, Docker's own init is one that does not work.
    Must("rm docker-init; cp /bin/false docker-init");
  }
};

TEST_F(UnchangedImage, DockerAndComposeKeepItsEntrypointAndCommand) {
  BuildImage();
  const std::string expected = "set up\nmain under docker-init\n";
  EXPECT_EQ(Must(Replaced(
                CodeBlock("docs/kubernetes.md", "In an unchanged image", "sh"),
                "IMAGE", "--network none nginx:stable")),
            expected);
  SKIP_UNLESS(HasProgram("/usr/bin/docker-compose"),
              "docker-compose is not installed");
  EXPECT_EQ(
      Must("cp -r $SOURCE/docker .; docker rm $(docker ps -aq) >/dev/null;"
           "docker-compose -f docker/compose.unchanged.yaml up &>/dev/null;"
           "docker logs $(docker ps -aq)"),
      expected);
}

TEST_F(UnchangedImage, ReadmeKeepsTheEntrypointOfABaseImage) {
  BuildImage();
  const std::string entrypoint =
      R"(ENTRYPOINT ["foster", "--", "docker-entrypoint.sh"])";
  ASSERT_THAT(SlurpSource("README.md"), HasSubstr(entrypoint));
  home_.Write("image/server", "#!/bin/sh\necho $FOSTER_JOB\n", 0755);
  home_.Write("image/Dockerfile",
              "FROM nginx:stable\nCOPY server .\n" +
                  Replaced(CodeBlock("README.md", "foster", "dockerfile"),
                           R"(ENTRYPOINT ["foster", "--"])", entrypoint));
  EXPECT_EQ(
      Must("docker run --rm --network none $(docker build --quiet image)"),
      "set up\nmain\n");
}

TEST_F(Kubelet, InitContainerAddsFosterToAnUnchangedImage) {
  Create("pod", SlurpSource("docker/kubernetes/unchanged-image.yaml"));
  ASSERT_TRUE(AwaitReady("pod"));
  ASSERT_TRUE(AwaitLog("pod", "app", "up"));
  Delete("pod");
  // As PID 1 itself, the shell would have ignored TERM.
  EXPECT_EQ(ExitCode("pod", "app"), 128 + SIGTERM);
}

// A lone kubelet admits any pod, so these are the profile's own controls.
TEST(ShippedPods, MeetTheRestrictedPodSecurityProfile) {
  SKIP_UNLESS(Shell("/usr/bin/python3 -c 'import yaml'").status == 0,
              "PyYAML is not installed");
  const ShellResult result = Shell(R"(/usr/bin/python3 - )" SOURCE_DIRECTORY
                                   R"(/docker/kubernetes/*.yaml <<END
import sys, yaml
for path in sys.argv[1:]:
    pod = yaml.safe_load(open(path))["spec"]
    assert not {"hostNetwork", "hostPID", "hostIPC"} & pod.keys(), path
    assert all("emptyDir" in volume for volume in pod["volumes"]), path
    for container in pod.get("initContainers", []) + pod["containers"]:
        own = container["securityContext"]
        both = pod.get("securityContext", {}) | own
        assert own["allowPrivilegeEscalation"] is False and "privileged" not in own, path
        assert own["capabilities"] == {"drop": ["ALL"]}, path
        assert both["runAsNonRoot"] is True and both["runAsUser"] != 0, path
        assert both["seccompProfile"]["type"] == "RuntimeDefault", path
END)");
  EXPECT_EQ(result.status, 0) << result.output;
}

}  // namespace
}  // namespace foster
