// What base images bring with them: a STOPSIGNAL that does not fit the command,
// and a server whose children outlive it.
#include <fcntl.h>
#include <sched.h>

#include <filesystem>

#include "absl/algorithm/container.h"
#include "reaper/os/files.h"
#include "tests/support/foster_test.h"
#include "tests/support/situations.h"

namespace foster {
namespace {

class Images : public FosterTest {
 protected:
  void SetUp() override {
    SKIP_UNLESS(IsRoot(), "some of the servers change their user");
    const std::string missing = MissingProgram();
    SKIP_UNLESS(missing.empty(), missing + " is not installed");
    options_.private_network = true;
    Complete("sh -c 'cp " SOURCE_DIRECTORY
             "/tests/programs/apps/* . && chmod a+r *.* && chmod 1777 .'");
  }

  static absl::Status PlayWithStopSignal(const std::string& title,
                                         const std::string& stop_signal) {
    const std::vector<Situation> all = Situations();
    Situation situation = *absl::c_find_if(
        all, [&](const Situation& one) { return one.title == title; });
    situation.signal = stop_signal;
    return PlaySituation(situation,
                         "foster --stop-on TERM,INT," + stop_signal + " --");
  }

  // Starts `command` in the network of `container`.
  Sandbox& LaunchBeside(const Sandbox& container, const std::string& command) {
    const Fd own = Open("/proc/self/ns/net", O_RDONLY);
    const Fd theirs =
        Open("/proc/" + std::to_string(container.pid()) + "/ns/net", O_RDONLY);
    options_.private_network = setns(theirs.get(), CLONE_NEWNET) != 0;
    Sandbox& client = Launch(command);
    EXPECT_EQ(setns(own.get(), CLONE_NEWNET), 0);
    return client;
  }

  // KILL leaves nginx's worker behind, which still holds the port.
  void KillNginxMaster(Sandbox& container) {
    ASSERT_TRUE(container.AwaitState("nginx", 'S', 2));
    const std::vector<SeenProcess> both = container.Named("nginx");
    kill(both[both[1].parent == both[0].pid ? 0 : 1].pid, SIGKILL);
  }
};

TEST_F(Images, ApacheBehindADashWrapperFinishesADownloadAfterWinch) {
  SKIP_UNLESS(HasProgram("apache2"), "apache2 is not installed");
  // It is larger than the buffers between Apache and its reader.
  Complete("sh -c 'truncate -s 40M big && chmod a+r big'");
  Sandbox& foster = Launch(
      "foster -- dash wrapper.sh "
      "apache2 -DFOREGROUND -f apache.conf -d " +
      home_.path());
  const auto logged = [this](const char* text) {
    return
        [this, text] { return CountOf(Slurp(home_ / "apache.log"), text) > 0; };
  };
  ASSERT_TRUE(foster.Await(logged("resuming normal operations")));
  home_.Write("download",
              "curl -sf --noproxy '*' 127.0.0.1:8080/big |"
              " { head -c 1; sh hold.sh; cat; } | cmp big");
  Sandbox& client = LaunchBeside(foster, "sh download");
  ASSERT_TRUE(
      foster.Await([&] { return std::filesystem::exists(home_ / "started"); }));
  foster.Signal(SIGWINCH);
  ASSERT_TRUE(foster.Await(logged("shutting down gracefully")));
  home_.Write("release", "");
  EXPECT_EQ(client.Wait(), 0);
  EXPECT_EQ(foster.Wait(), 0);
  EXPECT_EQ(foster.out(), "the server has ended\n");
}

TEST_F(Images, ServerThatHeedsOnlyTermSavesAfterWinch) {
  for (const char* title : {"redis, TERM", "redis behind a wrapper, TERM"})
    EXPECT_EQ(PlayWithStopSignal(title, "WINCH"), absl::OkStatus()) << title;
}

TEST_F(Images, RestartGetsThePortThatSupervisordLeavesToAnOrphan) {
  SKIP_UNLESS(HasProgram("supervisord"), "supervisord is not installed");
  Complete("sed -i s/unix:http.sock/127.0.0.1:8080/ nginx.conf");
  const std::string nginx =
      "nginx -e stderr -p " + home_.path() + " -c nginx.conf -g 'daemon off;'";
  const std::string taken = "Address already in use";

  home_.Write("supervisord.conf",
              "[supervisord]\nnodaemon=true\nloglevel=debug\nchildlogdir=.\n"
              "[program:web]\nautorestart=true\nstopasgroup=true\ncommand=" +
                  nginx + "\n");
  Sandbox& supervisord = Launch("supervisord -c supervisord.conf");
  KillNginxMaster(supervisord);
  EXPECT_TRUE(supervisord.AwaitOut(taken));

  home_.Write(
      "app.conf",
      "[Job web]\nRestart=always\nRestartSec=0\nExecStart=" + nginx + "\n");
  Sandbox& foster = Launch("foster --config app.conf -- sleep 600");
  KillNginxMaster(foster);
  ASSERT_TRUE(foster.Await(
      [&] { return CountOf(foster.err(), "start worker processes") == 2; }));
  EXPECT_THAT(foster.err(), Not(HasSubstr(taken)));
  Sandbox& client =
      LaunchBeside(foster, "curl -sf --noproxy * 127.0.0.1:8080/");
  EXPECT_EQ(client.Wait(), 0);
  EXPECT_EQ(client.out(), "first-edition");
  ExpectCleanStop(foster, 143);
}

}  // namespace
}  // namespace foster
