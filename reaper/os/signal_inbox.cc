#include "reaper/os/signal_inbox.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "absl/types/span.h"
#include "reaper/os/files.h"

namespace foster {
namespace {

// Opens a signalfd if `fd` is -1, and otherwise changes what it reports.
int ListenFor(SignalSet wanted, int fd) {
  return static_cast<int>(syscall(SYS_signalfd4, fd, &wanted.bits,
                                  sizeof wanted.bits,
                                  SFD_CLOEXEC | SFD_NONBLOCK));
}

// A failed write of foster's own raises these; they are not for the job.
bool IsSelfInflicted(const signalfd_siginfo& info) {
  return (info.ssi_signo == SIGPIPE || info.ssi_signo == SIGXFSZ) &&
         static_cast<pid_t>(info.ssi_pid) == getpid();
}

}  // namespace

void SetSignalMask(SignalSet blocked) {
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked.bits, nullptr,
          sizeof blocked.bits);
}

void BlockAllSignals() {
  SetSignalMask(kAllSignals);
  RestoreDefaultAction(SIGCHLD);
  // Kata's agent sends KILL for TERM unless /proc shows PID 1 to take it, and
  // sigwait hides the mask. The signal stays blocked, so this never runs.
  if (getpid() == 1) SetHandler(SIGTERM, [](int, siginfo_t*, void*) {});
}

void RestoreDefaultAction(int signal) {
  // The kernel's sigaction, all zero: SIG_DFL, no flags, no mask.
  constexpr uint64_t kDefault[4] = {};
  syscall(SYS_rt_sigaction, signal, kDefault, nullptr, sizeof(SignalSet));
}

// musl unblocks the signals that it reserves when it sets its first handler,
// and one of those may be pending. So the C library only fills in its way back
// from a handler, and the handler itself goes straight to the kernel.
void SetHandler(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO;
  sigaction(signal, &action, nullptr);
  uintptr_t kernel_action[4] = {};  // The handler comes first.
  syscall(SYS_rt_sigaction, signal, nullptr, kernel_action, sizeof(SignalSet));
  kernel_action[0] = reinterpret_cast<uintptr_t>(handler);
  syscall(SYS_rt_sigaction, signal, kernel_action, nullptr, sizeof(SignalSet));
}

void DiscardPendingSignals() {
  constexpr timespec kNoWait = {};
  while (syscall(SYS_rt_sigtimedwait, &kAllSignals.bits, nullptr, &kNoWait,
                 sizeof kAllSignals.bits) > 0) {
  }
}

void RaiseWithDefaultAction(int signal) {
  RestoreDefaultAction(signal);
  kill(getpid(), signal);
  SetSignalMask(kAllSignals.Without(signal));
  SetSignalMask(kAllSignals);
}

SignalInbox::SignalInbox(Handler handler)
    : handler_(std::move(handler)), watch_([this] { Read(); }) {}

absl::Status SignalInbox::Open() {
  fd_ = Fd(ListenFor(kAllSignals, -1));
  if (!fd_) return SystemError("cannot open a signalfd");
  watch_.Start(fd_.get(), Watch::kReadable,
               [this](const timespec* timeout) { return AwaitOne(timeout); });
  return absl::OkStatus();
}

// The lowest number comes first, so a storm can fill every batch and starve the
// signals above it, SIGCHLD too. Those in a full batch sit out the rest of the
// turn, which also keeps a storm from holding up a deadline.
void SignalInbox::Read() {
  SignalSet wanted = kAllSignals;
  while (true) {
    signalfd_siginfo batch[16];
    const ssize_t size = read(fd_.get(), batch, sizeof batch);
    const absl::Span<const signalfd_siginfo> taken(
        batch, size > 0 ? size / sizeof *batch : 0);
    for (const signalfd_siginfo& info : taken) Deliver(info);
    if (taken.size() < std::size(batch)) break;
    for (const signalfd_siginfo& info : taken) {
      wanted = wanted.Without(static_cast<int>(info.ssi_signo));
    }
    ListenFor(wanted, fd_.get());
  }
  if (wanted.bits != kAllSignals.bits) ListenFor(kAllSignals, fd_.get());
}

// One system call, where epoll and the signalfd take two or three.
bool SignalInbox::AwaitOne(const timespec* timeout) {
  // Only Read() gets past a storm of a lower signal.
  if (++turns_ % 16 == 0) return false;
  siginfo_t info{};
  if (syscall(SYS_rt_sigtimedwait, &kAllSignals.bits, &info, timeout,
              sizeof kAllSignals.bits) < 0) {
    return errno == EAGAIN || errno == EINTR;
  }
  Deliver({.ssi_signo = static_cast<uint32_t>(info.si_signo),
           .ssi_code = info.si_code,
           .ssi_pid = static_cast<uint32_t>(info.si_pid),
           .ssi_status = info.si_status});
  return true;
}

void SignalInbox::Deliver(const signalfd_siginfo& info) {
  if (!IsSelfInflicted(info)) handler_(info);
}

}  // namespace foster
