// ReadyExec, and the credentials of the ready checks.
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "absl/strings/str_cat.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_EVERY_WAY(ReadyExec);
using ReadyChecks = FosterTest;

TEST_P(ReadyExec, IsTriedQuietlyAsPartOfTheJobUntilItSucceeds) {
  home_.Write("check", R"sh(echo noise; echo noise >&2
      echo "$FOSTER_JOB $WHO $(cat /proc/$MAINPID/comm)" >> tries
      [ "$(wc -l < tries)" = 3 ])sh");
  Sandbox& foster = Start("--env WHO=me --ready-exec 'sh check' -- sleep 600");
  foster.AwaitEvent("ready");
  ExpectCleanStop(foster, 143);
  EXPECT_EQ(CountOf(Slurp(home_ / "tries"), "\n"), 3);
  EXPECT_THAT(Slurp(home_ / "tries"), testing::EndsWith("main me sleep\n"));
  EXPECT_EQ(foster.out() + foster.err(), "");
}

TEST_P(ReadyExec, CheckThatNeverPassesEndsAtTheLimitWithItsLastOutput) {
  const std::pair<const char*, const char*> cases[] = {
      {"sh -c 'echo no luck >&2; exit 3'",
       "exited with 3; its last output: 'no luck'"},
      {"victim ignore TERM fork [ pause ] say waiting pause",
       "is still running; its last output: 'waiting'"},
      {"yes", "y\\ny"},
      {"no-such", "ReadyExec: cannot run 'no-such': not found"},
  };
  for (const auto& [check, message] : cases) {
    Sandbox& foster = Start(absl::StrCat(
        "--timeout-start 500ms --ready-exec \"", check, "\" -- sleep 600"));
    EXPECT_EQ(foster.Wait(), 125) << check;
    EXPECT_THAT(foster.err(), HasSubstr("not ready after 500ms"));
    EXPECT_THAT(foster.err(), HasSubstr(message));
    EXPECT_THAT(foster.err(), Not(HasSubstr("orphan")));
    EXPECT_LT(foster.err().size(), 4000);
    EXPECT_THAT(foster.Processes(), IsEmpty());
    EXPECT_THAT(foster.Events("ready"), IsEmpty());
  }
}

TEST_P(ReadyExec, CheckThatIsRunningDelaysNoEndAndIsNoLeak) {
  const std::string hangs =
      "--strict --ready-exec 'victim name check ignore TERM pause' -- ";
  Sandbox& stopped = Start(hangs + "sleep 600");
  ASSERT_TRUE(stopped.AwaitState("check", 'S'));
  ExpectCleanStop(stopped, 143);
  Sandbox& exits = Start(hangs + "victim count USR1 say up await");
  ASSERT_TRUE(exits.AwaitOut("up"));
  ASSERT_TRUE(exits.AwaitState("check", 'S'));
  kill(exits.Named("victim").at(0).pid, SIGUSR1);
  EXPECT_EQ(exits.Wait(), 0);
  EXPECT_EQ(exits.err(), "");
}

TEST_P(ReadyExec, GoesOnForADaemonWhoseLeaderHasExited) {
  Sandbox& foster = Start(
      "--linger infinity --ready-exec 'test -e up' -- victim daemon [ sleep 50 "
      "append up pause ]");
  foster.AwaitEvent("ready");
  EXPECT_EQ(Slurp(home_ / "up"), "record\n");
}

TEST_F(ReadyChecks, WithBothChecksBothMustHold) {
  Serve();
  Do("spawn a --ready-path flag --ready-exec 'cp flag copy' -- victim sleep 50 "
     "append flag pause");
  EXPECT_EQ(Slurp(home_ / "copy"), "record\n");
  for (const char* checks : {"--ready-path never --ready-exec true",
                             "--ready-path flag --ready-exec false"}) {
    EXPECT_THAT(Refusal(absl::StrCat("spawn b --timeout-start 100ms ", checks,
                                     " -- victim append flag pause")),
                HasSubstr("not ready"));
  }
}

TEST_F(ReadyChecks, SocketSeesTheJobsUserAsItsPeer) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  const Fd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0));
  sockaddr_un address = {.sun_family = AF_UNIX};
  (home_ / "sock").copy(address.sun_path, sizeof address.sun_path - 1);
  ASSERT_EQ(bind(listener.get(), reinterpret_cast<const sockaddr*>(&address),
                 sizeof address),
            0);
  chmod(address.sun_path, 0666);
  listen(listener.get(), 1);
  Sandbox& foster = Start("--user 77:88 --ready-path sock -- sleep 600");
  foster.AwaitEvent("ready");
  const Fd probe(accept(listener.get(), nullptr, nullptr));
  ucred peer{};
  socklen_t size = sizeof peer;
  ASSERT_EQ(getsockopt(probe.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size), 0);
  EXPECT_EQ(peer.uid, 77);
  EXPECT_EQ(peer.gid, 88);
  for (const char* field : {"Uid", "Gid", "CapEff"})
    EXPECT_EQ(StatusLine(foster.pid(), field), StatusLine(getpid(), field));
  ExpectCleanStop(foster, 143);
}

}  // namespace
}  // namespace foster
