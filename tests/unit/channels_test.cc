// The names that kernels give the same wait in /proc/PID/wchan.
#include <gtest/gtest.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "init/explain/proc/activity.h"

namespace foster {
namespace {

struct NamedChannel {
  const char* name;
  Activity activity;
  const char* source;  // The file of Linux that defines the function.
};

// A wchan is the innermost function that is not inlined and not the
// scheduler's, and a compiler can add a suffix to it. "Older" ones are not in
// Linux 7.3.
constexpr NamedChannel kNamedChannels[] = {
    {"futex_do_wait", Activity::kFutex, "kernel/futex/waitwake.c"},
    {"futex_wait_queue", Activity::kFutex, "kernel/futex/waitwake.c, older"},
    {"futex_wait_queue_me", Activity::kFutex, "kernel/futex.c, older"},
    {"do_wait", Activity::kChild, "kernel/exit.c"},
    {"do_wait_intr_irq", Activity::kUnknown, "kernel/sched/wait.c"},
    {"sigsuspend", Activity::kSignal, "kernel/signal.c"},
    {"do_sigtimedwait", Activity::kSignal, "kernel/signal.c"},
    {"do_freezer_trap", Activity::kFrozen, "kernel/signal.c"},
    {"__refrigerator", Activity::kFrozen, "kernel/freezer.c"},
    {"kernel_clone", Activity::kVfork, "kernel/fork.c"},
    {"_do_fork", Activity::kVfork, "kernel/fork.c, older"},
    {"hrtimer_nanosleep", Activity::kSleep, "kernel/time/hrtimer.c"},
    {"anon_pipe_read", Activity::kRead, "fs/pipe.c"},
    {"anon_pipe_write", Activity::kWrite, "fs/pipe.c"},
    {"pipe_read", Activity::kRead, "fs/pipe.c, older"},
    {"pipe_write", Activity::kWrite, "fs/pipe.c, older"},
    {"pipe_wait", Activity::kReadOrWrite, "fs/pipe.c, older"},
    {"pipe_wait_readable", Activity::kRead, "fs/pipe.c"},
    {"pipe_wait_writable", Activity::kWrite, "fs/pipe.c"},
    {"wait_for_partner", Activity::kOpen, "fs/pipe.c"},
    {"fifo_open", Activity::kOpen, "fs/pipe.c"},
    {"do_sys_poll", Activity::kPoll, "fs/select.c"},
    {"do_poll.constprop.0", Activity::kPoll, "fs/select.c"},
    {"poll_schedule_timeout.constprop.0", Activity::kPoll, "fs/select.c"},
    {"do_select", Activity::kSelect, "fs/select.c"},
    {"core_sys_select", Activity::kSelect, "fs/select.c"},
    {"ep_poll", Activity::kEpoll, "fs/eventpoll.c"},
    {"do_epoll_wait", Activity::kEpoll, "fs/eventpoll.c"},
    {"locks_lock_inode_wait", Activity::kLock, "fs/locks.c"},
    {"flock_lock_inode_wait", Activity::kLock, "fs/locks.c"},
    {"fcntl_setlk", Activity::kLock, "fs/locks.c"},
    {"unix_stream_read_generic", Activity::kRead, "net/unix/af_unix.c"},
    {"unix_stream_data_wait", Activity::kRead, "net/unix/af_unix.c"},
    {"unix_wait_for_peer", Activity::kReadOrWrite, "net/unix/af_unix.c"},
    {"sk_wait_data", Activity::kRead, "net/core/sock.c"},
    {"sock_alloc_send_pskb", Activity::kWrite, "net/core/sock.c"},
    {"sk_stream_wait_memory", Activity::kWrite, "net/core/stream.c"},
    {"__skb_wait_for_more_packets", Activity::kReadOrWrite,
     "net/core/datagram.c"},
    {"inet_csk_accept", Activity::kAccept, "net/ipv4/inet_connection_sock.c"},
    {"wait_woken", Activity::kReadOrWrite, "kernel/sched/wait.c"},
};

TEST(Channels, NameTheSameWaitOnEachKernel) {
  for (const NamedChannel& channel : kNamedChannels) {
    EXPECT_EQ(Classify(channel.name, std::nullopt).activity, channel.activity)
        << channel.name << " of " << channel.source;
  }
}

TEST(Channels, AreNotNeededForACallThatResumed) {
  constexpr uint64_t kAddress = 0x7ffc12345678;
  const auto resumed = [](uint64_t first, uint64_t second) {
    return Classify("", SystemCall{SYS_restart_syscall, {first, second}}).call;
  };
  EXPECT_EQ(resumed(CLOCK_MONOTONIC, 0), SYS_clock_nanosleep);
  EXPECT_EQ(resumed(kAddress, 0), SYS_nanosleep);
  EXPECT_EQ(resumed(kAddress, kAddress), SYS_nanosleep);
  EXPECT_EQ(resumed(kAddress, FUTEX_WAIT_BITSET_PRIVATE), SYS_futex);
#ifdef SYS_poll
  EXPECT_EQ(resumed(kAddress, 3), SYS_poll);
#endif
}

}  // namespace
}  // namespace foster
