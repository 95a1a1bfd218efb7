#include <csignal>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "init/explain/text/wording.h"

namespace foster {
namespace {

constexpr char kOnStdin[] =
    "It may be at a prompt, or its parent never closed its input. Turn the "
    "prompt off, or give it </dev/null.";

struct CauseAdvice {
  Cause cause;
  const char* text;
};

// What holds for any program.
constexpr CauseAdvice kGeneralAdvice[] = {
    {Cause::kDeadlock,
     "No timeout will help. Read a child's output, close its input and release "
     "locks before waiting for it."},
    {Cause::kDumpingCore,
     "KILL cuts the dump short. Allow more time, or turn dumps off with ulimit "
     "-c 0."},
    {Cause::kStarved,
     "It need not be stuck. Raise its CPU limit, or run less beside it."},
    {Cause::kRetrying,
     "What it polls for has not happened. Check that, and give the loop a "
     "limit."},
    {Cause::kFrozen, "Thaw the cgroup. No handler runs until then."},
    {Cause::kTraced, "Detach or end the tracer. CONT does not help."},
    {Cause::kStopped, "Send it CONT."},
    {Cause::kUninterruptible, "Look for a dead disk, NFS or FUSE mount."},
    {Cause::kNoPermission,
     "Give foster CAP_KILL, or run both as the same user."},
    {Cause::kBlocked,
     "It must unblock the signal, or read it. A process inherits its parent's "
     "mask."},
    {Cause::kLock,
     "The holder must unlock or end. A lock lasts until every copy of its "
     "descriptor is closed, also those that children have inherited."},
    {Cause::kFifoOpen,
     "Opening a FIFO waits for its other end. Start that first."},
    {Cause::kTerminal,
     "It wants an answer from the terminal. Turn the prompt off, redirect its "
     "input, or run it in the foreground."},
    {Cause::kPipeRead,
     "A reader sees the end only when every writer has closed."},
    {Cause::kPipeWrite, "The other end must read, or close the pipe."},
    {Cause::kSocket, "Look at the other end, and give the call a timeout."},
    {Cause::kSleeping, "Check the length of the sleep."},
    {Cause::kZombie,
     "The parent must wait for it. foster reaps it when the parent ends."},
};

const char* GeneralAdvice(Cause cause) {
  for (const CauseAdvice& advice : kGeneralAdvice) {
    if (advice.cause == cause) return advice.text;
  }
  return "";
}

const char* StacksAdvice(Runtime runtime) {
  switch (runtime) {
    case Runtime::kGo:
      return "The stop step `dump`, or QUIT, makes Go print its stacks and "
             "exit.";
    case Runtime::kJvm:
      return "The stop step `dump`, or jcmd PID Thread.print, shows its "
             "stacks.";
    case Runtime::kPython:
      return "The stop step `dump`, or ABRT with PYTHONFAULTHANDLER=1, makes "
             "Python print its stacks and exit.";
    case Runtime::kNode:
      return "With --report-on-signal, USR2 makes node write its stack and its "
             "open handles to a report, which also holds its environment.";
    case Runtime::kRuby:
      return "rbspy snapshot --pid PID, or the gem sigdump, shows its stacks.";
    default:
      return "gdb -p PID -batch -ex 'thread apply all bt' shows its stacks.";
  }
}

const char* NotSignalledAdvice(KillMode mode, const WaitGraph& graph,
                               size_t node) {
  if (graph[node].may_have_been_relayed)
    return "If its parent passes the signal on, it may only need more time.";
  if (!graph.parent(node))
    return "A daemon gets the signal once the leader has ended, or shortly "
           "before KILL.";
  size_t top = node;
  while (const std::optional<size_t> parent = graph.parent(top)) top = *parent;
  return mode == KillMode::kGroup ||
                 graph[node].process.pgid != graph[top].process.pgid
             ? "Its parent must pass the signal on, or keep it in the group."
             : "Its parent must pass the signal on. If it cannot, --kill-mode "
               "group signals its whole process group.";
}

std::string AfterSignalAdvice(const WaitGraph& graph, size_t node) {
  const std::optional<size_t> parent = graph.parent(node);
  return absl::StrCat(
      parent && graph[*parent].causes.Has(Cause::kCaught)
          ? "If its parent's handler started it, it may only need more time. "
            "If not, send"
          : "Send",
      " the signal only once the program is fully up, or send it again.");
}

std::string IgnoredAdvice(const Explanation& explanation,
                          const Finding& finding) {
  const bool by_shell =
      finding.like_background_job &&
      (explanation.signal == SIGINT || explanation.signal == SIGQUIT);
  return absl::StrCat("Stop it with a signal that it heeds",
                      explanation.kill_mode ? " (--kill-signal). " : ". ",
                      by_shell ? "Shells start `cmd &` ignoring INT and QUIT."
                               : "A process inherits what its parent ignores.");
}

}  // namespace

std::string Advice(const Explanation& explanation, const WaitGraph& graph,
                   size_t node, Cause cause) {
  const Runtime runtime = graph[node].runtime;
  const Wait* wait = MainWait(graph[node], cause);
  if (wait != nullptr && wait->holding == Holding::kWriteEnd &&
      wait->IsHeldBy(graph[node].process.pid)) {
    return "It holds the write end too, so the pipe never ends. Close that "
           "end, or find out who should write.";
  }
  if (wait != nullptr && wait->connects && wait->of_peer.empty())
    return "Nothing answers at that address. Check it, and any firewall on the "
           "way.";
  if (wait != nullptr && wait->ReadsStdin()) return kOnStdin;
  if (wait != nullptr && wait->holding == Holding::kLock)
    return GeneralAdvice(Cause::kLock);
  switch (cause) {
    case Cause::kIgnored:
      return IgnoredAdvice(explanation, graph[node]);
    case Cause::kAfterSignal:
      return AfterSignalAdvice(graph, node);
    case Cause::kNotSignalled:
      return NotSignalledAdvice(
          explanation.kill_mode.value_or(KillMode::kLeader), graph, node);
    case Cause::kCaught:
      return runtime == Runtime::kShell
                 ? "The trap is slow, or does not exit. A shell runs a trap "
                   "only after its foreground command ends."
                 : "The handler is slow, or does not end the program.";
    case Cause::kBusy:
      return absl::StrCat("It may need more time, or be in a loop. ",
                          StacksAdvice(runtime));
    case Cause::kThreads:
      return StacksAdvice(runtime);
    case Cause::kWatching:
      return absl::StrCat(
          "If its work is done, something was left open or running. ",
          StacksAdvice(runtime));
    default:
      return GeneralAdvice(cause);
  }
}

const char* AdviceOnHeld(const Process& waiter, const Wait& wait,
                         const Peer& holder) {
  if (wait.holding == Holding::kLock) return GeneralAdvice(Cause::kLock);
  if (wait.holding == Holding::kReadEnd)
    return GeneralAdvice(Cause::kPipeWrite);
  if (!wait.of_peer.empty() || wait.endpoint != Endpoint::kNone)
    return GeneralAdvice(Cause::kSocket);
  // A background process that has inherited the pipe is younger than its
  // reader.
  const bool is_left_over = std::tie(holder.start_ticks, holder.pid) >
                            std::tie(waiter.start_ticks, waiter.pid);
  if (is_left_over) {
    return "A reader sees the end only when every writer has closed. Redirect "
           "the output of background processes, and close the other "
           "descriptors that they inherit.";
  }
  return wait.ReadsStdin() ? kOnStdin : GeneralAdvice(Cause::kPipeRead);
}

}  // namespace foster
