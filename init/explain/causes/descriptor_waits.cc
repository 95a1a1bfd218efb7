#include <sys/syscall.h>

#include "absl/strings/match.h"
#include "config/text/printable.h"
#include "init/explain/causes/waits.h"

namespace foster {
namespace {

const char* VerbFor(Activity activity) {
  switch (activity) {
    case Activity::kRead:
      return "waits to read from";
    case Activity::kWrite:
      return "waits to write to";
    case Activity::kAccept:
      return "waits for a client on";
    case Activity::kConnect:
      return "waits for";
    default:
      return "waits on";
  }
}

bool InChannel(const Thread& thread, absl::string_view part) {
  return absl::StrContains(thread.channel, part);
}

Descriptor DescriptorInCall(const Thread& thread) {
  // Of the calls that can block on a descriptor, only splice has another first.
  const bool splices_out = thread.call->number == SYS_splice &&
                           thread.activity() == Activity::kWrite;
  return Descriptor::Read(
      thread.id, static_cast<int>(thread.call->arguments[splices_out ? 2 : 0]));
}

void AddSocketWait(const Descriptor& descriptor, const Thread& thread,
                   Subject& subject) {
  Wait& wait =
      subject.AddSocket(Cause::kSocket, VerbFor(thread.activity()), descriptor);
  const Socket* socket = subject.SocketOf(descriptor);
  const bool connects =
      InChannel(thread, "unix_wait_for_peer") ||
      (thread.activity() == Activity::kConnect && socket != nullptr &&
       socket->kind == Socket::Kind::kUnix);
  if (!connects || !wait.link.empty()) return;
  // Until it is let into the queue, nothing ties the socket to the listener.
  wait.verb = "waits to connect to";
  wait.object = "a unix socket with a full queue";
  if (const Socket* listener = subject.sources.sockets.OnlyFullListener()) {
    wait.object = "the unix socket " + Quoted(listener->local);
    SetOtherEnd(*listener, wait);
  }
}

// Adds nothing for a descriptor on which foster knows no way to block.
void AddWaitOn(const Descriptor& descriptor, const Thread& thread,
               Subject& subject) {
  const Activity activity = thread.activity();
  const char* verb = VerbFor(activity);
  if (activity == Activity::kLock) {
    Wait& wait = subject.Add(Cause::kLock, "waits for",
                             "the lock on " + Quoted(descriptor.link));
    wait.link = descriptor.link;
    wait.holding = Holding::kLock;
  } else if (descriptor.IsSocket()) {
    AddSocketWait(descriptor, thread, subject);
  } else if (descriptor.IsTerminal()) {
    subject.Add(Cause::kTerminal, verb, TerminalName(descriptor));
  } else if (!descriptor.IsPipe() && !InChannel(thread, "pipe_") &&
             !(thread.channel.empty() && thread.state == 'S' &&
               descriptor.IsFifo())) {
    return;
  } else if (activity == Activity::kRead ||
             (activity == Activity::kReadOrWrite && descriptor.Reads())) {
    subject.AddPipe(Cause::kPipeRead, VerbFor(Activity::kRead), descriptor,
                    Holding::kWriteEnd);
  } else {
    subject.AddPipe(Cause::kPipeWrite, VerbFor(Activity::kWrite), descriptor,
                    Holding::kReadEnd);
  }
}

bool SocketFits(const Socket& socket, const Thread& thread) {
  const bool listens = socket.state == TCP_LISTEN;
  const bool is_tcp = socket.kind == Socket::Kind::kTcp;
  const bool is_unix = socket.kind == Socket::Kind::kUnix;
  if (thread.activity() == Activity::kAccept) return is_tcp && listens;
  if (InChannel(thread, "more_packets")) {
    return !is_tcp && (listens || socket.peer == 0);
  }
  if (InChannel(thread, "unix_wait_for_peer")) {
    return is_unix && socket.state == TCP_CLOSE;
  }
  const bool in_unix_code =
      InChannel(thread, "unix_") || InChannel(thread, "sock_alloc");
  return !listens && (in_unix_code ? is_unix : is_tcp);
}

// Whether a thread that is known only by its channel can be blocked on this.
bool Fits(const Descriptor& descriptor, const Thread& thread,
          Subject& subject) {
  if (thread.activity() == Activity::kLock) return descriptor.IsFile();
  if (InChannel(thread, "pipe_")) {
    return (descriptor.IsPipe() ||
            (descriptor.IsFile() && descriptor.IsFifo())) &&
           (thread.activity() == Activity::kReadOrWrite ||
            (thread.activity() == Activity::kRead ? descriptor.Reads()
                                                  : descriptor.Writes()));
  }
  if (descriptor.IsTerminal()) return InChannel(thread, "wait_woken");
  const Socket* socket = subject.SocketOf(descriptor);
  return socket != nullptr && SocketFits(*socket, thread);
}

// Without the call, a wait is known only if one descriptor fits the channel, or
// if another process turns out to hold the lock.
void DeduceDescriptor(const Thread& thread, Subject& subject) {
  constexpr size_t kMostFiles = 16;
  std::map<std::string, const Descriptor*> fitting;
  for (const Descriptor& one : subject.descriptors().list) {
    if (fitting.size() < kMostFiles && Fits(one, thread, subject))
      fitting.emplace(one.link, &one);
  }
  const bool is_sure = fitting.size() == 1 && subject.descriptors().complete;
  if (!is_sure && thread.activity() != Activity::kLock) return;
  for (const auto& [link, descriptor] : fitting) {
    AddWaitOn(*descriptor, thread, subject);
    if (!is_sure) subject.finding.waits.back().condition = Condition::kIfShared;
  }
}

}  // namespace

void AddDescriptorWaits(const Thread& thread, Subject& subject) {
  if (thread.call) {
    const Descriptor descriptor = DescriptorInCall(thread);
    // In a call that foster does not know, the argument may be no descriptor.
    if (thread.blocked_in.call >= 0 || Fits(descriptor, thread, subject)) {
      return AddWaitOn(descriptor, thread, subject);
    }
  }
  DeduceDescriptor(thread, subject);
}

void AddTerminalStop(const Thread& thread, Subject& subject) {
  const TaskStat process = ReadTaskStat(thread.id).value_or(TaskStat());
  const bool does_io = thread.call && (thread.activity() == Activity::kRead ||
                                       thread.activity() == Activity::kWrite ||
                                       thread.call->number == SYS_ioctl);
  if (!does_io || process.foreground_group <= 0 ||
      process.foreground_group == process.pgid)
    return;
  if (const Descriptor used = DescriptorInCall(thread); used.IsTerminal()) {
    subject.Add(Cause::kTerminal, "is stopped for using",
                TerminalName(used) + " from the background");
  }
}

}  // namespace foster
