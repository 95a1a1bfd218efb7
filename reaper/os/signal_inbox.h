// Receives every signal as data, through the loop.
#pragma once

#include <sys/signalfd.h>

#include <csignal>
#include <functional>

#include "absl/status/status.h"
#include "config/values/signals.h"
#include "reaper/os/event_loop.h"
#include "reaper/os/fd.h"

namespace foster {

// Sets the mask directly: C libraries leave out the signals that they reserve.
void SetSignalMask(SignalSet blocked);

// PID 1 loses a signal that is neither blocked nor handled, and an ignored
// SIGCHLD loses statuses, so this comes before anything else.
void BlockAllSignals();

// Undoes an inherited "ignore" too.
void RestoreDefaultAction(int signal);

// Sets a handler, and unblocks nothing.
void SetHandler(int signal, void (*handler)(int, siginfo_t*, void*));

void DiscardPendingSignals();

// Lets `signal` take its default action on this process, once.
void RaiseWithDefaultAction(int signal);

class SignalInbox {
 public:
  using Handler = std::function<void(const signalfd_siginfo&)>;

  explicit SignalInbox(Handler handler);

  absl::Status Open();

 private:
  void Read();
  bool AwaitOne(const timespec* timeout);
  void Deliver(const signalfd_siginfo& info);

  Handler handler_;
  Fd fd_;
  Watch watch_;
  unsigned turns_ = 0;
};

}  // namespace foster
