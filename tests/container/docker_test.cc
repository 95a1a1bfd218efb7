// The README's Dockerfile lines and the files of docker/, under Docker Engine.
#include "absl/strings/str_cat.h"
#include "tests/container/engine.h"
#include "tests/support/manual.h"

namespace foster {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::StartsWith;

// Its worker is a request in flight, which a signal of its own would cut.
constexpr const char* kDrainingServer = R"(#!/bin/sh
sh -c 'echo up; until [ -e /tmp/draining ]; do sleep 0.1; done; echo answered' &
trap 'touch /tmp/draining; wait; exit 0' TERM
touch /tmp/trapped
wait
)";

const std::string kHungApp =
    R"( sh -c 'trap "" TERM QUIT; echo up; sleep 600')";

class Docker : public EngineTest {
 protected:
  void SetUp() override {
    StartEngine("docker", {"runc", "busybox", "nginx", "curl"});
  }

  // Makes the image `app`, from the README's lines and then `more`.
  void BuildRecipe(const std::string& more = "") {
    Must("mkdir -p app");
    home_.Write("app/server", kDrainingServer, 0755);
    home_.Write("app/Dockerfile",
                "FROM base\nCOPY server .\n" +
                    CodeBlock("README.md", "foster", "dockerfile") + more);
    Must("docker build --quiet --tag app app");
  }

  // Returns once the container, which is called `it`, has logged "up".
  void RunDetached(const std::string& arguments) {
    Must("docker rm -f it; docker run -d --name it --network none " +
         arguments);
    EXPECT_TRUE(PollUntilSuccess("docker logs it | grep -x up"));
  }

  // The log, and "exit CODE".
  std::string Stop(const std::string& options = "") {
    return Must("docker stop " + options +
                " it >/dev/null; docker logs it; echo exit $(docker wait it)");
  }

  bool AwaitHealthy(const std::string& container) {
    return PollUntilSuccess("docker inspect -f '{{.State.Health.Status}}' " +
                            container + " | grep -x healthy");
  }
};

TEST_F(Docker, ReadmeRecipeDrainsAServerAndExplainsAHangBeforeDockerKills) {
  BuildRecipe();
  RunDetached("app");
  ASSERT_TRUE(PollUntilSuccess("docker exec it cat /tmp/trapped"));
  EXPECT_EQ(Stop(), "up\nanswered\nexit 0\n");

  RunDetached("-e FOSTER_STOP_WITHIN=8s app" + kHungApp);
  EXPECT_THAT(Stop(), AllOf(HasSubstr("sent KILL"), HasSubstr("ignores TERM"),
                            EndsWith("exit 137\n")));

  EXPECT_THAT(Must("docker run --rm --network none --read-only --user 1234 "
                   "--cap-drop ALL --pids-limit 8 app id"),
              StartsWith("uid=1234"));
}

// The worker needs longer than Docker's default grace period.
TEST_F(Docker, ReadmeRecipeLeavesAWorkerAllTheTimeThatThePlatformGives) {
  BuildRecipe();
  RunDetached(R"(app sh -c 'trap "sleep 11; echo done; exit 0" TERM; echo up; )"
              R"(while :; do sleep 0.1; done')");
  EXPECT_THAT(Stop("-t 600"), EndsWith("done\nexit 0\n"));
}

TEST_F(Docker, StopSignalInitAndHealthCheckWorkWithTheRecipe) {
  BuildRecipe("STOPSIGNAL SIGQUIT\nENV FOSTER_STOP_ON=TERM,INT,QUIT\n");
  RunDetached("-e FOSTER_STOP_WITHIN=1s app" + kHungApp);
  EXPECT_THAT(Stop("-t 600"),
              AllOf(HasSubstr("sent KILL"), HasSubstr("ignores QUIT")));

  // foster as Docker's own init, over an image that has none.
  EXPECT_THAT(Must("docker version | grep -A 1 docker-init"),
              HasSubstr("0.19.0"));
  RunDetached("--init -e FOSTER_STOP_WITHIN=1s base" + kHungApp);
  EXPECT_THAT(Stop("-t 600"), HasSubstr("ignores TERM"));

  // Over the recipe there is one init, and it has the settings.
  const std::string control = "-e FOSTER_CONTROL=/dev/shm/foster ";
  EXPECT_THAT(Must("docker run --rm --network none --init " + control +
                   "app sh -c 'cat /proc/1/comm; foster ctl list'"),
              AllOf(StartsWith("foster\n"), HasSubstr("main")));

  RunDetached(control +
              "--health-cmd 'foster ctl ready' --health-interval 200ms app "
              "sh -c 'echo up; exec sleep 600'");
  EXPECT_TRUE(AwaitHealthy("it"));
  Must("docker restart it");
  EXPECT_THAT(Must("docker exec it foster ctl --retry 20s list"),
              HasSubstr("sleep 600"));
}

// The image has a STOPSIGNAL of QUIT, and gives foster no flag or variable.
TEST_F(Docker, NginxFinishesADownloadBehindEachShapeOfWrapper) {
  Must(
      "mkdir srv; head -c 1500000 /dev/urandom >srv/big; chmod -R a+rX srv;"
      "cp -r $SOURCE/docker/nginx .; chmod -R a+rX nginx;"
      "docker build --quiet --build-arg BASE=base --tag web nginx");
  const std::string nginx = "nginx -e stderr -c /app/nginx.conf";
  const std::pair<std::string, std::string> shapes[] = {
      {nginx + "; echo over >&2", ": exit\nover\n"},
      {"trap \"echo bye >&2\" QUIT; " + nginx + "; :", ": exit\nbye\n"},
      {nginx + " 2>&1 | cat", ": exit\n"}};
  for (const auto& [script, last_words] : shapes) {
    SCOPED_TRACE(script);
    Must("docker run -d --name it --network host -v $PWD/srv:/srv web sh -c '" +
         script + "'");
    ASSERT_TRUE(PollUntilSuccess("curl -sfI 127.0.0.1:8080/big"));
    // The stop begins when the first byte is here.
    Must(
        "curl -s 127.0.0.1:8080/big | { head -c 1;"
        "  docker stop -t 600 it >/dev/null & cat; wait; } >got;"
        "cmp got srv/big");
    const std::string log = Must("docker logs it; docker rm it >/dev/null");
    EXPECT_THAT(log, AllOf(HasSubstr("gracefully"), EndsWith(last_words)));
  }
}

TEST_F(Docker, ComposeFileGetsHealthyAndFinishesADownloadAtItsStop) {
  SKIP_UNLESS(HasProgram("/usr/bin/docker-compose"),
              "docker-compose is not installed");
  Must(
      "docker tag base nginx:stable; cp -r $SOURCE/docker .; cd docker;"
      "head -c 3000000 /dev/urandom >nginx/big; chmod -R a+rX .;"
      "docker-compose up -d");
  const std::string web = "$(docker ps -aq)";
  ASSERT_TRUE(AwaitHealthy(web));
  ASSERT_TRUE(PollUntilSuccess("curl -sf 127.0.0.1:8080/start.sh"));

  // The download is read no further until nginx has begun its stop.
  EXPECT_EQ(Must(absl::StrCat(
                "cd docker; curl -s 127.0.0.1:8080/big | { head -c 1;",
                "  docker-compose stop &>/dev/null &", "  until docker logs ",
                web, " 2>&1 | grep -q gracefully;",
                "  do sleep 0.1; done; cat; wait; } | cmp - nginx/big;",
                "docker wait ", web)),
            "0\n");
  EXPECT_THAT(Must("docker logs " + web), Not(HasSubstr("sent KILL")));
}

TEST_F(Docker, UnderGvisorAJobReadsItsTerminalAndAHangIsKilled) {
  SKIP_UNLESS(HasProgram("runsc"), "runsc is not installed");
  BuildRecipe();
  RunDetached("--runtime runsc -e FOSTER_STOP_WITHIN=1s app" + kHungApp);
  EXPECT_THAT(Stop("-t 600"),
              AllOf(HasSubstr("sent KILL"), EndsWith("exit 137\n")));

  options_.terminal = true;
  Sandbox& terminal = Launch(
      "docker run --rm -it --network none --runtime runsc app sh -c "
      "'echo name?; read name; echo hello $name; exec sleep 600'");
  terminal.set_patience(kEnginePatience);
  ASSERT_TRUE(terminal.AwaitOut("name?"));
  terminal.set_patience(kPatience);
  terminal.Type("gvisor\n");
  ASSERT_TRUE(terminal.AwaitOut("hello gvisor"));
  terminal.Type("\x03");
  EXPECT_EQ(terminal.Wait(), 130);
}

}  // namespace
}  // namespace foster
