#include "init/explain/text/advice.h"

#include <csignal>
#include <tuple>

#include "absl/strings/str_cat.h"

namespace foster {
namespace {

constexpr char kOnStdin[] =
    "It may be at a prompt, or its parent never closed its input. Turn the "
    "prompt off, or give it </dev/null.";
constexpr char kOnSharedPipe[] =
    "It holds the write end too, so the pipe never ends. Close that end, or "
    "find out who should write: a queue's producer, or a job that kept make's "
    "token.";
constexpr char kOnInheritedLock[] =
    "It was forked without an exec, and a lock that another thread held then "
    "stays locked. Fork before starting threads, or spawn instead.";

// What holds for any program.
const char* GeneralAdvice(Cause cause) {
  switch (cause) {
    case Cause::kDeadlock:
      return "No timeout will help. Read a child's output, close its input and "
             "release locks before waiting for it.";
    case Cause::kDumpingCore:
      return "KILL cuts the dump short. Allow more time, or turn dumps off "
             "with ulimit -c 0.";
    case Cause::kStarved:
      return "It need not be stuck. Raise its CPU limit, or run less beside "
             "it.";
    case Cause::kRetrying:
      return "What it polls for has not happened. Check that, and give the "
             "loop a limit.";
    case Cause::kFrozen:
      return "Thaw the cgroup. No handler runs until then.";
    case Cause::kTraced:
      return "Detach or end the tracer. CONT does not help.";
    case Cause::kStopped:
      return "Send it CONT.";
    case Cause::kUninterruptible:
      return "Look for a dead disk, NFS or FUSE mount.";
    case Cause::kNoPermission:
      return "Give foster CAP_KILL, or run both as the same user.";
    case Cause::kBlocked:
      return "It must unblock the signal, or read it. A process inherits its "
             "parent's mask.";
    case Cause::kBusy:
      return "It may need more time, or be in a loop; look with perf top or "
             "gdb.";
    case Cause::kLock:
      return "The holder must unlock or end. A lock lasts until every copy of "
             "its descriptor is closed, also those that children have "
             "inherited.";
    case Cause::kFifoOpen:
      return "Opening a FIFO waits for its other end. Start that first.";
    case Cause::kTerminal:
      return "It wants an answer from the terminal. Turn the prompt off, "
             "redirect its input, or run it in the foreground.";
    case Cause::kPipeRead:
      return "A reader sees the end only when every writer has closed. "
             "Redirect the output of background processes.";
    case Cause::kPipeWrite:
      return "The other end must read, or close the pipe.";
    case Cause::kSocket:
      return "Look at the other end, and give the call a timeout.";
    case Cause::kWatching:
      return "Close the listeners, connections and timers that should not "
             "outlive the work.";
    case Cause::kSleeping:
      return "Check the length of the sleep, or what its loop is polling for.";
    case Cause::kZombie:
      return "The parent must wait for it. foster reaps it when the parent "
             "ends.";
    default:
      return "";
  }
}

const char* StackDumpAdvice(Runtime runtime) {
  switch (runtime) {
    case Runtime::kGo:
      return "QUIT makes a Go program print its goroutines and exit.";
    case Runtime::kJvm:
      return "QUIT, or jcmd PID Thread.print, makes the JVM print its threads "
             "and their locks.";
    case Runtime::kPython:
      return "With PYTHONFAULTHANDLER=1, ABRT makes Python print its threads "
             "and exit. Python waits at exit for threads that are not daemons.";
    case Runtime::kNode:
      return "With --report-on-signal, USR2 makes node write its stack and its "
             "open handles to a report.";
    default:
      return "gdb -p PID -batch -ex 'thread apply all bt' prints its threads.";
  }
}

const char* NotSignalledAdvice(KillMode mode, const WaitGraph& graph,
                               size_t node) {
  if (graph[node].may_have_been_relayed) {
    return "If its parent passes the signal on, it may only need more time.";
  }
  if (mode == KillMode::kLeader) {
    return "Its parent must pass the signal on: use exec in a wrapper script, "
           "or --kill-mode group.";
  }
  return graph.parent(node)
             ? "Its parent must pass the signal on, or keep it in the group "
               "(timeout has --foreground)."
             : "A daemon gets the signal once the leader has ended, or after "
               "half of the step.";
}

const char* AfterSignalAdvice(const WaitGraph& graph, size_t node) {
  const std::optional<size_t> parent = graph.parent(node);
  return parent && graph[*parent].causes.Has(Cause::kCaught)
             ? "If its parent's handler started it, it may only need more "
               "time. If not, send the "
               "signal only once the program is fully up, or send it again."
             : "A longer timeout will not help. Send the signal only once the "
               "program is fully up, or send it again.";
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

std::string WatchingAdvice(const Finding& finding) {
  bool listens = false;
  bool is_connected = false;
  for (const Wait& wait : finding.waits) {
    listens |= wait.endpoint == Endpoint::kListener;
    is_connected |= wait.endpoint == Endpoint::kConnection;
  }
  const bool hides_its_tasks =
      finding.runtime == Runtime::kGo || finding.runtime == Runtime::kNode;
  return absl::StrCat(
      is_connected && !listens ? "If it awaits an answer, look at the other "
                                 "end. If not, close the connection."
                               : GeneralAdvice(Cause::kWatching),
      " ", hides_its_tasks ? StackDumpAdvice(finding.runtime) : "");
}

}  // namespace

std::string Advice(const Explanation& explanation, const WaitGraph& graph,
                   size_t node, Cause cause) {
  const Runtime runtime = graph[node].runtime;
  const Wait* wait = MainWait(graph[node], cause);
  if (wait != nullptr && wait->holding == Holding::kWriteEnd &&
      wait->IsHeldBy(graph[node].process.pid)) {
    return kOnSharedPipe;
  }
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
    case Cause::kThreads:
      return graph[node].may_have_inherited_lock ? kOnInheritedLock
                                                 : StackDumpAdvice(runtime);
    case Cause::kWatching:
      return WatchingAdvice(graph[node]);
    default:
      break;
  }
  return GeneralAdvice(cause);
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
  const bool is_left_over = (holder.fd == 1 || holder.fd == 2) &&
                            std::tie(holder.start_ticks, holder.pid) >
                                std::tie(waiter.start_ticks, waiter.pid);
  return wait.ReadsStdin() && !is_left_over ? kOnStdin
                                            : GeneralAdvice(Cause::kPipeRead);
}

}  // namespace foster
