#include "reaper/explain/wording.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "config/text/printable.h"

namespace foster {
namespace {

struct Wording {
  const char* sentence;  // SIG stands for the signal.
  const char* advice;
};

// In the order of Cause.
constexpr Wording kWordings[] = {
    {"started after SIG was sent, so it never saw it",
     "A longer timeout will not help. Send the signal only once the program "
     "is fully up, or send it again."},
    {"is stopped, by a signal or a debugger",
     "Send it CONT, or detach the debugger."},
    {"sleeps in the kernel (state D), where even KILL may have to wait",
     "Look for a dead disk, NFS or FUSE mount, or a frozen cgroup."},
    {"may not be signalled by foster",
     "Give foster CAP_KILL, or run both as the same user."},
    {"ignores SIG",
     "Stop it with a signal that it heeds (--kill-signal). A process inherits "
     "what its parent ignores, and shells start `cmd &` ignoring INT."},
    {"blocks SIG",
     "It must unblock the signal, or read it. A process inherits its parent's "
     "mask."},
    {"was not sent SIG",
     "Its parent must pass the signal on: use exec in a wrapper script, or "
     "--kill-mode group."},
    {"has a handler for SIG and lives on",
     "The handler is slow, or does not exit. A shell runs a trap only after "
     "its foreground command ends."},
    {"is running",
     "It may need more time, or be in a loop; look with perf top or gdb."},
    {"waits to read from a pipe",
     "A reader sees the end only when every writer has closed. Redirect the "
     "output of background processes."},
    {"waits to write to a full pipe",
     "The other end must read, or close the pipe."},
    {"waits for", "It goes on when its children end; look at them."},
    {"is dead, and its parent has not reaped it",
     "The parent must wait for it. foster reaps it when the parent ends."},
};

}  // namespace

std::string ProcessLabel(const Peer& process) {
  return absl::StrCat(Printable(process.comm), "[", process.pid, "]");
}

std::string ProcessLabels(const std::vector<Peer>& processes) {
  constexpr size_t kMostNamed = 4;
  std::string text;
  for (size_t i = 0; i < std::min(processes.size(), kMostNamed); ++i) {
    absl::StrAppend(&text, i > 0 ? ", " : "", ProcessLabel(processes[i]));
  }
  if (processes.size() > kMostNamed) {
    absl::StrAppend(&text, " and ", processes.size() - kMostNamed, " more");
  }
  return text;
}

std::string CauseSentence(Cause cause, int signal,
                          const std::vector<Peer>& others) {
  std::string text =
      absl::StrReplaceAll(kWordings[static_cast<int>(cause)].sentence,
                          {{"SIG", SignalName(signal)}});
  if (cause == Cause::kWaitingForChild) {
    absl::StrAppend(&text, " ",
                    others.empty() ? "a child" : ProcessLabels(others));
  } else if (cause == Cause::kPipeRead || cause == Cause::kPipeWrite) {
    absl::StrAppend(&text, others.empty()
                               ? " whose other end could not be found"
                               : " held open by " + ProcessLabels(others));
  }
  return text;
}

absl::string_view CauseAdvice(Cause cause) {
  return kWordings[static_cast<int>(cause)].advice;
}

}  // namespace foster
