#include "init/supervisor/terminal.h"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/os/signal_inbox.h"

namespace foster {
namespace {

// Only the controlling terminal answers. The master side of any PTY does too,
// but has another session. gVisor does not tell the session.
bool IsControlling(int fd) {
  if (tcgetpgrp(fd) < 0) return false;
  const pid_t session = tcgetsid(fd);
  return session < 0 ? errno == ENOTTY && !IsPtyMaster(fd)
                     : session == getsid(0);
}

// Stops foster, and returns whether that happened: the kernel stops neither
// PID 1 nor a group with no shell above it to continue it.
bool SuspendSelf(int signal) {
  RaiseWithDefaultAction(signal == SIGSTOP ? SIGTSTP : signal);
  sigset_t continued;
  sigemptyset(&continued);
  sigaddset(&continued, SIGCONT);
  constexpr timespec kNoWait = {};
  return sigtimedwait(&continued, nullptr, &kNoWait) == SIGCONT;
}

}  // namespace

Terminal::Terminal() : abandoned_check_([this] { OnLeaderEnded(); }) {}

int Terminal::OfferAtStart() {
  const bool leads_session = getsid(0) == getpid();
  if (leads_session) {
    given_ = Find();
  } else if (IsControlling(STDIN_FILENO) && IsControlling(STDOUT_FILENO)) {
    // In a pipeline, `less` needs the terminal more than the job does.
    fd_ = STDIN_FILENO;
    given_ = HoldsForeground();
  }
  return given_ ? fd_ : -1;
}

bool Terminal::OnJobSuspended(int signal) {
  const bool asked_here = std::exchange(suspend_requested_, false);
  if (!Find()) return false;
  const bool wants_terminal = signal == SIGTTIN || signal == SIGTTOU;
  if (wants_terminal && Give()) return true;
  const bool had_foreground = tcgetpgrp(fd_) == job_;
  if (!wants_terminal && !had_foreground && !asked_here) return false;
  // If foster's parent is a script in its group, that script missed the Ctrl-Z.
  // Were foster to stop alone, the user's shell would never get its prompt
  // back.
  if (had_foreground && getpgid(getppid()) == getpgrp())
    return signal != SIGSTOP;
  if (had_foreground) tcsetpgrp(fd_, getpgrp());
  const bool was_suspended = SuspendSelf(signal);
  given_ = false;
  const bool has_it_now = (had_foreground || wants_terminal) && Give();
  // With no shell to type `fg` in, a job that Ctrl-Z stopped is continued at
  // once. One that was sent STOP stays stopped.
  return was_suspended || signal == SIGTSTP || (wants_terminal && has_it_now);
}

void Terminal::OnLeaderEnded() {
  if (!given_) return;
  const pid_t foreground = tcgetpgrp(fd_);
  if (foreground > 1 && kill(-foreground, 0) != 0 && errno == ESRCH)
    return Reclaim();
  abandoned_check_.Set(Now() + absl::Milliseconds(250));
}

void Terminal::Reclaim() {
  abandoned_check_.Cancel();
  if (std::exchange(given_, false)) tcsetpgrp(fd_, getpgrp());
}

bool Terminal::Find() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fd_ < 0 && IsControlling(fd)) fd_ = fd;
  }
  if (fd_ >= 0) return true;
  // A job can open it by name, to ask for a password.
  if (job_ != 0) opened_ = Open("/dev/tty", O_RDWR | O_NONBLOCK);
  fd_ = opened_.get();
  return fd_ >= 0;
}

bool Terminal::HoldsForeground() const { return tcgetpgrp(fd_) == getpgrp(); }

bool Terminal::Give() {
  if (!HoldsForeground() || tcsetpgrp(fd_, job_) != 0) return false;
  given_ = true;
  return true;
}

}  // namespace foster
