#include "reaper/proc/process_tree.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "absl/cleanup/cleanup.h"
#include "reaper/proc/proc_fs.h"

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

}  // namespace
}  // namespace foster
