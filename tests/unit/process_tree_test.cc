#include "reaper/proc/process_tree.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "absl/cleanup/cleanup.h"
#include "reaper/proc/proc_fs.h"
#include "reaper/proc/process_table.h"
#include "reaper/signal/recipients.h"

namespace foster {
namespace {

// Of this many children, on a machine so slow that no time is left.
Snapshot SnapshotWithoutTime(size_t count) {
  std::vector<pid_t> children;
  const absl::Cleanup end_children = [&children] {
    for (const pid_t child : children) {
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
    }
  };
  while (children.size() < count) {
    const pid_t child = fork();
    if (child == 0) _exit(pause());
    if (child < 0) break;
    children.push_back(child);
  }
  return TakeSnapshot(children,
                      TimeLimit(absl::InfinitePast(), absl::ZeroDuration()));
}

TEST(TakeSnapshot, ReadsAllOfASmallJobHoweverSlowTheMachine) {
  const Snapshot snapshot = SnapshotWithoutTime(kSmallJob);
  EXPECT_THAT(snapshot.processes, testing::SizeIs(kSmallJob));
  EXPECT_TRUE(snapshot.complete);
}

TEST(TakeSnapshot, KeepsToItsTimeLimitBeyondThat) {
  const Snapshot snapshot = SnapshotWithoutTime(kSmallJob + 1);
  EXPECT_THAT(snapshot.processes, testing::SizeIs(kSmallJob));
  EXPECT_FALSE(snapshot.complete);
}

TEST(TakeSnapshot, LooksIntoNoThreadsOnceItsTimeIsUp) {
  std::promise<void> done;
  const auto thread =
      std::async(std::launch::async, [&done] { done.get_future().wait(); });
  EXPECT_FALSE(TakeSnapshot({getpid()}, TimeLimit(absl::InfinitePast(),
                                                  absl::ZeroDuration()))
                   .complete);
  done.set_value();
}

TEST(KillDescendant, SparesAProcessThatOnlyHasTheSamePid) {
  KernelProcessTable table(nullptr);
  Process self = ReadProcess(getpid()).value();
  EXPECT_NE(table.KillDescendant(self, 0), ESRCH);
  --self.start_ticks;
  EXPECT_EQ(table.KillDescendant(self, 0), ESRCH);
}

TEST(SignalHistories, TellWhoStartedOrExecedAfterTheSignal) {
  const Process forked = {
      .pid = 5, .comm = "sh", .forked_without_exec = true, .start_ticks = 100};
  const Recipients history(SIGTERM, 100, {.processes = {forked}}, 4);
  EXPECT_FALSE(history.StartedAfter(forked));
  EXPECT_FALSE(history.StartedAfter({.pid = 4, .start_ticks = 100}));
  EXPECT_TRUE(history.StartedAfter({.pid = 6, .start_ticks = 100}));
  EXPECT_FALSE(history.StartedAfter({.pid = 7, .start_ticks = 99}));
  EXPECT_FALSE(history.ExecedAfter(forked));
  EXPECT_TRUE(
      history.ExecedAfter({.pid = 5, .comm = "sh", .start_ticks = 100}));
}

}  // namespace
}  // namespace foster
