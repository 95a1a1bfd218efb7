// The inbox takes signals in one way when it is the loop's only watch, and in
// another beside other watches. Both must give the same.
#include "reaper/os/signal_inbox.h"

#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reaper/os/clock.h"
#include "reaper/os/files.h"

namespace foster {
namespace {

class Inbox : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    sigprocmask(SIG_SETMASK, nullptr, &mask_before_);
    BlockAllSignals();
    ASSERT_EQ(inbox_.Open(), absl::OkStatus());
    if (GetParam()) other_watch_.Start(silent_.ours.get(), Watch::kReadable);
  }

  void TearDown() override {
    // One that is still pending would end the test program.
    sigset_t all;
    sigfillset(&all);
    const timespec no_wait{};
    while (sigtimedwait(&all, nullptr, &no_wait) > 0) {
    }
    sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
  }

  bool RunUntil(absl::FunctionRef<bool()> done) {
    RunLoopUntil(done, Now() + absl::Seconds(20));
    return done();
  }

  // `signal` is pending again whenever the inbox looks.
  void BeginStorm(int signal = SIGHUP) {
    storm_ = signal;
    kill(getpid(), signal);
  }

  std::vector<signalfd_siginfo> seen_;  // All but the storm.

 private:
  void OnSignal(const signalfd_siginfo& info) {
    if (static_cast<int>(info.ssi_signo) == storm_) return BeginStorm(storm_);
    seen_.push_back(info);
  }

  sigset_t mask_before_{};
  int storm_ = 0;
  FdPair silent_ = MakeSocketPair(SOCK_STREAM).value();
  Watch other_watch_{[] {}};
  SignalInbox inbox_{[this](const signalfd_siginfo& info) { OnSignal(info); }};
};

INSTANTIATE_TEST_SUITE_P(, Inbox, testing::Bool(), [](const auto& beside) {
  return beside.param ? "BesideAnotherWatch" : "Alone";
});

TEST_P(Inbox, NamesTheChildAndHowItEnded) {
  const pid_t child = fork();
  if (child == 0) _exit(7);
  const bool came = RunUntil([this] { return !seen_.empty(); });
  waitpid(child, nullptr, 0);
  ASSERT_TRUE(came);
  EXPECT_EQ(seen_[0].ssi_signo, SIGCHLD);
  EXPECT_EQ(seen_[0].ssi_pid, child);
  EXPECT_EQ(seen_[0].ssi_code, CLD_EXITED);
  EXPECT_EQ(seen_[0].ssi_status, 7);
}

TEST_P(Inbox, DeliversEachQueuedSignalOnce) {
  for (int i = 0; i < 100; ++i) kill(getpid(), SIGRTMIN);
  ASSERT_TRUE(RunUntil([this] { return seen_.size() >= 100; }));
  kill(getpid(), SIGRTMAX);
  ASSERT_TRUE(RunUntil([this] { return seen_.size() > 100; }));
  EXPECT_EQ(seen_.size(), 101);
  EXPECT_EQ(seen_.back().ssi_signo, SIGRTMAX);
}

TEST_P(Inbox, DropsThePipeSignalOfItsOwnWrite) {
  FdPair broken = MakeSocketPair(SOCK_STREAM).value();
  broken.theirs.Close();
  ASSERT_EQ(write(broken.ours.get(), "x", 1), -1);
  kill(getpid(), SIGTERM);
  ASSERT_TRUE(RunUntil([this] { return !seen_.empty(); }));
  EXPECT_EQ(seen_[0].ssi_signo, SIGTERM);
}

TEST_P(Inbox, StormOfOneSignalStarvesNoOther) {
  BeginStorm();
  kill(getpid(), SIGTERM);
  ASSERT_TRUE(RunUntil([this] { return !seen_.empty(); }));
  EXPECT_EQ(seen_[0].ssi_signo, SIGTERM);
}

// A sender on another processor can refill a batch while the kernel fills it.
// Signals that queue do the same with no race.
TEST_P(Inbox, StormThatFillsEveryBatchStarvesNoOther) {
  for (int i = 0; i < 100; ++i) BeginStorm(SIGRTMIN);
  kill(getpid(), SIGRTMAX);
  ASSERT_TRUE(RunUntil([this] { return !seen_.empty(); }));
  EXPECT_EQ(seen_[0].ssi_signo, SIGRTMAX);
}

TEST_P(Inbox, TimerFiresInSilenceAndInAStorm) {
  int fired = 0;
  Timer timer([&fired] { ++fired; });
  for (const int times : {1, 2}) {
    const absl::Time due = Now() + absl::Milliseconds(5);
    timer.Set(due);
    ASSERT_TRUE(RunUntil([&] { return fired == times; }));
    EXPECT_GE(Now(), due);
    BeginStorm();
  }
}

}  // namespace
}  // namespace foster
