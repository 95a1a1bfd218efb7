// foster sleeps while nothing happens, whatever has become of its stderr.
#include <fcntl.h>
#include <sys/socket.h>

#include "absl/strings/str_cat.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_BOTH_MODES(Idleness);

void FillPipe(int fd) {
  const Fd own =
      Open(absl::StrCat("/proc/self/fd/", fd), O_WRONLY | O_NONBLOCK);
  while (WriteAll(own.get(), std::string(4096, 'x'))) {
  }
}

// Whether it gets through a moment without running at all.
bool GoesIdle(Sandbox& foster) {
  clockid_t run_time = 0;
  if (clock_getcpuclockid(foster.pid(), &run_time) != 0) return false;
  return Eventually([&] {
    const absl::Duration before = ReadClock(run_time);
    usleep(250'000);
    return before > absl::ZeroDuration() && ReadClock(run_time) == before;
  });
}

TEST_P(Idleness, FullStderrNeitherBlocksNorWakesFoster) {
  options_.before_exec = [] { FillPipe(STDERR_FILENO); };
  // The pipe is filled before anything here reads it.
  Sandbox& foster = Start("-v --timeout-stop 100ms -- " + kDeaf);
  foster.Stall(Sandbox::kErr);
  ASSERT_TRUE(foster.AwaitOut("up"));
  EXPECT_TRUE(GoesIdle(foster));
  ExpectCleanStop(foster, 137);
}

TEST_P(Idleness, StderrWhoseReaderIsGoneCausesNoSpinAndNoPipeSignal) {
  Sandbox& foster =
      Start("-v -- victim count USR1 say up await say woken pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Close(Sandbox::kErr);
  foster.Signal(SIGUSR1);
  ASSERT_TRUE(foster.AwaitOut("woken"));
  EXPECT_TRUE(GoesIdle(foster));
  ExpectCleanStop(foster, 143);
}

TEST_P(Idleness, FullSocketAsStderrDoesNotBlock) {
  options_.before_exec = [] {
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    while (send(ends[0], "x", 1, MSG_DONTWAIT) > 0) {
    }
    dup2(ends[0], STDERR_FILENO);
  };
  Sandbox& foster = Start("-v -- victim say up pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 143);
}

TEST_P(Idleness, PauseIsIdleAndExitsZeroOnAStop) {
  Sandbox& foster = Serve("--pause");
  EXPECT_TRUE(GoesIdle(foster));
  ExpectCleanStop(foster, 0);
}

TEST_P(Idleness, FollowingADaemonWithNoTerminalNeedsNoTick) {
  Sandbox& foster = Start(
      "--linger infinity -- victim daemon [ sleep 300 say begin sleep 1000 say "
      "end pause ]");
  ASSERT_TRUE(foster.AwaitOut("begin"));
  const int64_t before = foster.StatusField("voluntary_ctxt_switches");
  ASSERT_TRUE(foster.AwaitOut("end"));
  EXPECT_LE(foster.StatusField("voluntary_ctxt_switches"), before + 2);
}

}  // namespace
}  // namespace foster
