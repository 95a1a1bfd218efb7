#include "init/explain/activity.h"

#include <sys/syscall.h>

#include "absl/strings/match.h"

namespace foster {
namespace {

struct KnownChannel {
  char part_of_name[23];  // A pointer would cost a relocation.
  Activity activity;
};

// The first that matches counts.
constexpr KnownChannel kChannels[] = {
    {"do_wait_", Activity::kUnknown},  // As in a read of an eventfd.
    {"do_wait", Activity::kChild},
    {"sigsuspend", Activity::kSignal},
    {"sigtimedwait", Activity::kSignal},
    {"pipe_read", Activity::kRead},
    {"pipe_wait_readable", Activity::kRead},
    {"pipe_write", Activity::kWrite},
    {"pipe_wait_writable", Activity::kWrite},
    {"unix_stream_read", Activity::kRead},
    {"unix_stream_data_wait", Activity::kRead},
    {"sk_wait_data", Activity::kRead},
    {"sock_alloc_send", Activity::kWrite},
    {"sk_stream_wait_memory", Activity::kWrite},
    {"wait_for_more_packets", Activity::kReadOrWrite},
    {"wait_woken", Activity::kReadOrWrite},
    {"unix_wait_for_peer", Activity::kReadOrWrite},
    {"inet_csk_accept", Activity::kAccept},
    {"epoll", Activity::kEpoll},
    {"ep_poll", Activity::kEpoll},
    {"do_select", Activity::kSelect},
    {"sys_poll", Activity::kPoll},
    {"poll_schedule", Activity::kPoll},
    {"futex", Activity::kFutex},
    {"nanosleep", Activity::kSleep},
    {"locks_lock", Activity::kLock},
    {"fcntl_setlk", Activity::kLock},
    {"wait_for_partner", Activity::kFifoOpen},
    {"fifo_open", Activity::kFifoOpen},
    {"kernel_clone", Activity::kVfork},
    {"do_fork", Activity::kVfork},
    {"vfork", Activity::kVfork},
    {"freezer_trap", Activity::kFrozen},
    {"refrigerator", Activity::kFrozen},
};

struct KnownCall {
  int16_t number;
  Activity activity;
  // Which argument limits the wait, if any.
  int8_t milliseconds = -1;
  int8_t time_pointer = -1;
};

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
    {SYS_nanosleep, Activity::kSleep},
    {SYS_clock_nanosleep, Activity::kSleep},
    {SYS_flock, Activity::kLock},
    {SYS_fcntl, Activity::kLock},
#ifdef SYS_poll  // Newer architectures lack these.
    {.number = SYS_poll, .activity = Activity::kPoll, .milliseconds = 2},
    {.number = SYS_select, .activity = Activity::kSelect, .time_pointer = 4},
    {.number = SYS_epoll_wait, .activity = Activity::kEpoll, .milliseconds = 3},
#endif
};

Activity ActivityIn(absl::string_view channel) {
  for (const KnownChannel& known : kChannels) {
    if (absl::StrContains(channel, known.part_of_name)) return known.activity;
  }
  return Activity::kUnknown;
}

Timeout TimeoutOf(const KnownCall& known, const SystemCall& call) {
  if (known.milliseconds >= 0) {
    const auto limit = static_cast<int>(call.arguments[known.milliseconds]);
    return limit < 0 ? Timeout::kNone : Timeout::kSet;
  }
  if (known.time_pointer < 0) return Timeout::kUnknown;
  return call.arguments[known.time_pointer] == 0 ? Timeout::kNone
                                                 : Timeout::kSet;
}

// Under emulation foster's numbers are not the kernel's, so a number may only
// make the channel's answer more exact, never overrule it.
bool Refines(Activity by_number, Activity by_channel) {
  return by_number == by_channel || by_channel == Activity::kUnknown ||
         by_channel == Activity::kReadOrWrite ||
         (by_channel == Activity::kPoll && by_number == Activity::kSelect);
}

}  // namespace

Blockage Classify(absl::string_view channel,
                  const std::optional<SystemCall>& call) {
  const Activity by_channel = ActivityIn(channel);
  if (!call || call->is_32_bit) return {by_channel};
  for (const KnownCall& known : kCalls) {
    if (known.number == call->number && Refines(known.activity, by_channel)) {
      // To poll no descriptor is an old way to sleep.
      const bool polls_nothing =
          (known.activity == Activity::kSelect && call->arguments[0] == 0) ||
          (known.activity == Activity::kPoll && call->arguments[1] == 0);
      return {polls_nothing ? Activity::kSleep : known.activity,
              TimeoutOf(known, *call), call->number};
    }
  }
  return {by_channel};
}

}  // namespace foster
