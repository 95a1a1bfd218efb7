// The recipe for an image that others add jobs to, under Docker Engine.
#include "tests/container/engine.h"
#include "tests/support/manual.h"

namespace foster {
namespace {

// Its work is in flight until the test releases it, and the report of that work
// is more than the pipes on its way can hold.
constexpr const char* kJobWithWorkInFlight = R"sh(#!/bin/sh
trap 'echo draining; until [ -e /dev/shm/release ]; do sleep 0.1; done
      i=0; while [ $((i += 1)) -le 20000 ]; do echo done $i; done; exit 0' TERM
echo $$ > /dev/shm/$FOSTER_JOB.pid
echo "up as $(id -u)" > /dev/stderr
while :; do sleep 600 & wait; done
)sh";

class SeveralJobs : public EngineTest {
 protected:
  void SetUp() override { StartEngine("docker", {"runc", "busybox"}); }

  static std::string Recipe(const std::string& language) {
    return CodeBlock("docs/recipes.md", "An image that others add jobs to",
                     language);
  }

  void BuildImages() {
    Must("mkdir -p first derived");
    home_.Write("first/server", kJobWithWorkInFlight, 0755);
    home_.Write("first/10-init.conf", Recipe("ini"));
    home_.Write("first/Dockerfile",
                "FROM base\nCOPY server .\n" + Recipe("dockerfile"));
    home_.Write("derived/20-worker.conf",
                "[Job worker]\nUser=1234:1234\nExecStart=./server\n"
                "StopWith=main\n");
    home_.Write("derived/Dockerfile",
                "FROM first\nCOPY 20-worker.conf /etc/foster.d/\n");
    Must("docker build -qt first first; docker build -qt derived derived");
  }

  bool AwaitHealth(const std::string& health) {
    return PollUntilSuccess(
        "docker inspect -f '{{.State.Health.Status}}' app | grep -x " + health);
  }

  bool AwaitLines(const std::string& pattern, int count) {
    return PollUntilSuccess("test $(docker logs app 2>&1 | grep -cx '" +
                            pattern + "') = " + std::to_string(count));
  }
};

TEST_F(SeveralJobs,
       DerivedImageAddsAJobThatIsLoggedWatchedRestartedAndDrained) {
  BuildImages();
  ASSERT_FALSE(HasFailure());
  Must(
      "docker run -d --pull never --name app --network none "
      "--health-interval 200ms --health-retries 1 derived");
  ASSERT_TRUE(AwaitHealth("healthy")) << Try("docker logs app").output;
  ASSERT_TRUE(AwaitLines("main | up as 0", 1));
  ASSERT_TRUE(AwaitLines("worker | up as 1234", 1));

  // A restart lets the run before it finish its work.
  Must("docker exec app touch /dev/shm/release; " + Recipe("sh"));
  ASSERT_TRUE(AwaitLines("worker | up as 1234", 2));
  ASSERT_TRUE(AwaitLines("worker | done 20000", 1));

  Must(
      "docker exec app sh -ec 'cd /dev/shm; busybox rm release; "
      "kill -KILL $(cat worker.pid)'");
  ASSERT_TRUE(AwaitHealth("unhealthy"));
  Must(Recipe("sh"));
  ASSERT_TRUE(AwaitHealth("healthy"));
  ASSERT_TRUE(AwaitLines("worker | up as 1234", 3));

  EXPECT_EQ(Must(R"(docker stop -t 600 app >/dev/null &
      until test $(docker logs app 2>&1 | grep -c draining) = 3; do sleep 0.1; done
      docker exec app sh -c 'test -e /dev/shm/release || echo in flight'
      # The container may end before this does.
      docker exec app touch /dev/shm/release &>/dev/null || true
      wait
      docker wait app)"),
            "in flight\n0\n");
  Must(R"(docker logs app >log 2>errors
      sed -n 's/^main | done //p' log | cmp - <(seq 20000)
      sed -n 's/^worker | done //p' log | cmp - <(seq 20000; seq 20000))");
}

}  // namespace
}  // namespace foster
