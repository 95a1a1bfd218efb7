#include "reaper/os/signal_inbox.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "reaper/os/files.h"

namespace foster {
namespace {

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

void RaiseWithDefaultAction(int signal) {
  RestoreDefaultAction(signal);
  kill(getpid(), signal);
  SetSignalMask(kAllSignals.Without(signal));
  SetSignalMask(kAllSignals);
}

SignalInbox::SignalInbox(Handler handler)
    : handler_(std::move(handler)), watch_([this] { Read(); }) {}

absl::Status SignalInbox::Open() {
  fd_ = Fd(static_cast<int>(syscall(SYS_signalfd4, -1, &kAllSignals.bits,
                                    sizeof kAllSignals.bits,
                                    SFD_CLOEXEC | SFD_NONBLOCK)));
  if (!fd_) return SystemError("cannot open a signalfd");
  watch_.Start(fd_.get(), Watch::kReadable,
               [this](const timespec* timeout) { return AwaitOne(timeout); });
  return absl::OkStatus();
}

void SignalInbox::Read() {
  // One batch a turn, so that a storm cannot hold up a deadline.
  signalfd_siginfo batch[16];
  const ssize_t size = read(fd_.get(), batch, sizeof batch);
  for (ssize_t i = 0; i < size / static_cast<ssize_t>(sizeof *batch); ++i) {
    Deliver(batch[i]);
  }
}

// One system call, where epoll and the signalfd take two or three.
bool SignalInbox::AwaitOne(const timespec* timeout) {
  // The lowest number comes first, so a storm of one signal would starve those
  // above it. Only a batch gets past that.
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
