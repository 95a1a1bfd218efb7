#include "init/explain/proc/activity.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "absl/strings/match.h"

namespace foster {
namespace {

struct KnownChannels {
  Activity activity;
  const char* parts_of_names;
};

// The first that matches counts.
constexpr KnownChannels kChannels[] = {
    {Activity::kFutex, "futex"},
    {Activity::kUnknown, "do_wait_"},  // As in a read of an eventfd.
    {Activity::kChild, "do_wait"},
    {Activity::kSignal, "sigsuspend sigtimedwait"},
    {Activity::kRead,
     "pipe_read pipe_wait_readable unix_stream_read unix_stream_data_wait "
     "sk_wait_data"},
    {Activity::kWrite,
     "pipe_write pipe_wait_writable sock_alloc_send sk_stream_wait_memory"},
    {Activity::kReadOrWrite,
     "pipe_wait wait_for_more_packets wait_woken unix_wait_for_peer"},
    {Activity::kAccept, "inet_csk_accept"},
    {Activity::kEpoll, "epoll ep_poll"},
    {Activity::kSelect, "do_select core_sys_select"},
    {Activity::kPoll, "sys_poll do_poll poll_schedule"},
    {Activity::kSleep, "nanosleep"},
    {Activity::kLock, "locks_lock flock_lock fcntl_setlk"},
    {Activity::kOpen, "wait_for_partner fifo_open"},
    {Activity::kVfork, "kernel_clone do_fork vfork"},
    {Activity::kFrozen, "freezer_trap refrigerator"},
};

struct KnownCall {
  int16_t number;
  Activity activity;
  // Which argument limits the wait, if any.
  int8_t milliseconds = -1;
  int8_t time_pointer = -1;
};

// Old headers lack these, whose numbers are the same on every architecture.
constexpr int kClone3 = 435;
constexpr int kEpollPwait2 = 441;

constexpr KnownCall kCalls[] = {
    {SYS_wait4, Activity::kChild},
    {SYS_waitid, Activity::kChild},
    {SYS_rt_sigsuspend, Activity::kSignal},
    {SYS_rt_sigtimedwait, Activity::kSignal},
    {SYS_read, Activity::kRead},
    {SYS_readv, Activity::kRead},
    {SYS_recvfrom, Activity::kRead},
    {SYS_recvmsg, Activity::kRead},
    {SYS_write, Activity::kWrite},
    {SYS_writev, Activity::kWrite},
    {SYS_sendto, Activity::kWrite},
    {SYS_sendmsg, Activity::kWrite},
    {SYS_sendfile, Activity::kWrite},
    {SYS_accept, Activity::kAccept},
    {SYS_accept4, Activity::kAccept},
    {SYS_connect, Activity::kConnect},
    {.number = SYS_ppoll, .activity = Activity::kPoll, .time_pointer = 2},
    {.number = SYS_pselect6, .activity = Activity::kSelect, .time_pointer = 4},
    {.number = SYS_epoll_pwait,
     .activity = Activity::kEpoll,
     .milliseconds = 3},
    {.number = SYS_futex, .activity = Activity::kFutex, .time_pointer = 3},
    {.number = SYS_nanosleep, .activity = Activity::kSleep, .time_pointer = 0},
    {.number = SYS_clock_nanosleep,
     .activity = Activity::kSleep,
     .time_pointer = 2},
    {SYS_openat, Activity::kOpen},
    {SYS_clone, Activity::kVfork},
    {kClone3, Activity::kVfork},
    {.number = kEpollPwait2, .activity = Activity::kEpoll, .time_pointer = 3},
    {SYS_flock, Activity::kLock},
    {SYS_fcntl, Activity::kLock},
#ifdef SYS_poll  // Newer architectures lack these.
    {SYS_open, Activity::kOpen},
    {SYS_vfork, Activity::kVfork},
    {.number = SYS_poll, .activity = Activity::kPoll, .milliseconds = 2},
    {.number = SYS_select, .activity = Activity::kSelect, .time_pointer = 4},
    {.number = SYS_epoll_wait, .activity = Activity::kEpoll, .milliseconds = 3},
#endif
};

Activity ActivityIn(absl::string_view channel) {
  for (const KnownChannels& known : kChannels) {
    for (const absl::string_view part : SplitFields(known.parts_of_names)) {
      if (absl::StrContains(channel, part)) return known.activity;
    }
  }
  return Activity::kUnknown;
}

BlockedCall DescribeCall(const KnownCall& known, const SystemCall& call) {
  BlockedCall blocked_in = {known.activity, known.number};
  if (known.milliseconds >= 0) {
    blocked_in.milliseconds =
        static_cast<int>(call.arguments[known.milliseconds]);
    blocked_in.timeout =
        blocked_in.milliseconds < 0 ? Timeout::kNone : Timeout::kSet;
  } else if (known.time_pointer >= 0) {
    blocked_in.time_address = call.arguments[known.time_pointer];
    blocked_in.timeout =
        blocked_in.time_address == 0 ? Timeout::kNone : Timeout::kSet;
  }
  // To poll no descriptor is an old way to sleep.
  if ((known.activity == Activity::kSelect && call.arguments[0] == 0) ||
      (known.activity == Activity::kPoll && call.arguments[1] == 0)) {
    blocked_in.activity = Activity::kSleep;
  }
  return blocked_in;
}

// After STOP and CONT, four calls go on as restart_syscall. They keep their
// arguments, and the first two tell them apart.
int ResumedCall(const SystemCall& call, Activity by_channel) {
  constexpr uint64_t kLeastAddress = 1 << 16;
  const uint64_t second = call.arguments[1];
  if (by_channel == Activity::kFutex) return SYS_futex;
  if (call.arguments[0] < kLeastAddress) return SYS_clock_nanosleep;
  if (second == 0 || second >= kLeastAddress) return SYS_nanosleep;
#ifdef SYS_poll
  // The second is a number of descriptors, or a futex wait with its flags.
  const uint64_t operation = second & FUTEX_CMD_MASK;
  const bool is_futex_wait =
      operation != second &&
      (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
  if (by_channel == Activity::kPoll || !is_futex_wait) return SYS_poll;
#endif
  return SYS_futex;
}

}  // namespace

BlockedCall Classify(absl::string_view channel,
                     const std::optional<SystemCall>& call) {
  const Activity by_channel = ActivityIn(channel);
  if (!call || call->is_foreign || by_channel == Activity::kFrozen)
    return {by_channel};
  const int number = call->number == SYS_restart_syscall
                         ? ResumedCall(*call, by_channel)
                         : call->number;
  for (const KnownCall& known : kCalls) {
    if (known.number == number) return DescribeCall(known, *call);
  }
  return {by_channel};
}

}  // namespace foster
