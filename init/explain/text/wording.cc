#include "init/explain/text/wording.h"

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "config/text/printable.h"

namespace foster {
namespace {

constexpr size_t kMostWaitsNamed = 3;

// For a cause that has no wait. The signal's name goes between the two parts.
struct PlainSentence {
  Cause cause;
  const char* start;
  const char* after_signal = nullptr;
};

constexpr PlainSentence kPlainSentences[] = {
    {Cause::kDeadlock, "is on a cycle of waits"},
    {Cause::kDumpingCore, "has crashed, and is still writing its core dump"},
    {Cause::kAfterSignal, "started after ", " was sent, so it never saw it"},
    {Cause::kStopped, "is stopped by a signal"},
    {Cause::kUninterruptible,
     "sleeps in the kernel (state D), where even KILL may have to wait"},
    {Cause::kNoPermission, "may not be signalled by foster"},
    {Cause::kIgnored, "ignores ", ""},
    {Cause::kBlocked, "blocks ", ""},
    {Cause::kNotSignalled, "was not sent ", ""},
    {Cause::kPending, "was sent ", ", which is not yet delivered"},
    {Cause::kCaught, "has a handler for ", " and lives on"},
    {Cause::kStarved, "waits for a processor far longer than it runs"},
    {Cause::kBusy, "is running"},
    {Cause::kZombie, "is dead, and its parent has not reaped it"},
};

// "stdin", "fd 7".
std::string DescriptorName(int fd) {
  constexpr char kNames[][7] = {"stdin", "stdout", "stderr"};
  return fd >= 0 && fd <= 2 ? kNames[fd] : absl::StrCat("fd ", fd);
}

std::vector<Peer> OtherPeers(const WaitGraph& graph, size_t node,
                             const Wait& wait) {
  std::vector<Peer> peers = graph.PeersOf(node, wait);
  const pid_t own = graph[node].process.pid;
  std::erase_if(peers, [own](const Peer& peer) { return peer.pid == own; });
  // A title that the process has itself tells nothing apart.
  for (Peer& peer : peers) {
    if (peer.title == graph[node].title) peer.title.clear();
  }
  return peers;
}

// "a pipe held open by sleep[5]". `as_what` follows the names of `others`.
std::string HeldThing(const Wait& wait, bool holds_it_too,
                      const std::vector<Peer>& others,
                      absl::string_view as_what) {
  std::string object = wait.object;
  if (wait.fd >= 0 && wait.fd <= 2)
    object = absl::StrCat("its ", DescriptorName(wait.fd), ", ", object);
  const std::string names =
      others.empty() && holds_it_too ? "itself" : ProcessLabels(others);
  if (!wait.of_peer.empty()) {
    return absl::StrCat(object, ", but ",
                        names.empty() ? "the other end" : names, " ",
                        wait.of_peer);
  }
  const bool is_lock = wait.holding == Holding::kLock;
  if (names.empty()) {
    return object + (is_lock ? ", whose holder could not be found"
                             : " whose other end could not be found");
  }
  const char* joint = " held open by ";
  if (holds_it_too && !others.empty()) joint = " that it shares with ";
  if (wait.holding == Holding::kSocket) joint = ", whose other end is ";
  return absl::StrCat(object, is_lock ? ", held by " : joint, names, as_what);
}

// What `wait` is for, where `others` are the peers to name.
std::string Awaited(const WaitGraph& graph, size_t node, const Wait& wait,
                    const std::vector<Peer>& others,
                    absl::string_view as_what = "") {
  if (wait.holding != Holding::kNothing) {
    return HeldThing(wait, wait.IsHeldBy(graph[node].process.pid), others,
                     as_what);
  }
  if (!others.empty())
    return (others.size() > 1 ? "any of " : "") + ProcessLabels(others);
  if (wait.cause == Cause::kWaitingForChild || wait.cause == Cause::kVfork)
    return "a child";
  return wait.cause == Cause::kTraced ? "its tracer" : wait.object;
}

std::string Predicate(const Wait& wait, const std::string& awaited) {
  return absl::StrCat(wait.verb, awaited.empty() ? "" : " ", awaited);
}

std::string BriefWait(const WaitGraph& graph, size_t node, const Wait& wait,
                      const std::vector<Peer>& others) {
  const bool is_plain = !wait.IsHeldBy(graph[node].process.pid);
  if (wait.ReadsStdin() && is_plain) {
    return others.empty()
               ? "reads its stdin, so it may be at a prompt"
               : absl::StrCat("reads its stdin, which ",
                              ProcessLabel(others[0]), " has not closed");
  }
  if (wait.holding == Holding::kReadEnd && is_plain && !others.empty()) {
    return absl::StrCat("waits to write to a full pipe that ",
                        ProcessLabel(others[0]), " does not read");
  }
  const bool is_output = wait.holding != Holding::kLock &&
                         wait.of_peer.empty() &&
                         wait.endpoint == Endpoint::kNone && !others.empty() &&
                         (others[0].fd == 1 || others[0].fd == 2);
  if (is_output && is_plain) {
    return absl::StrCat("waits on ", wait.object, " that ",
                        ProcessLabel(others[0]), " keeps open as its ",
                        DescriptorName(others[0].fd));
  }
  Wait shortened = wait;
  if (!wait.server.empty())
    shortened.object = "its connection to " + wait.server;
  return Predicate(wait, Awaited(graph, node, shortened, others));
}

// All the waits that are `wanted`, and `more` that are not listed, in one
// sentence.
std::string WaitsSentence(const WaitGraph& graph, size_t node, size_t more,
                          absl::FunctionRef<bool(const Wait&)> wanted) {
  std::string text;
  std::vector<std::string> told;
  const Wait* last = nullptr;
  for (const Wait& wait : graph[node].waits) {
    if (!wanted(wait)) continue;
    const std::vector<Peer> others = OtherPeers(graph, node, wait);
    // A child's stdout and stderr are two pipes, and one peer.
    std::string gist =
        absl::StrCat(wait.object, wait.of_peer, ProcessLabels(others));
    if (absl::c_linear_search(told, gist)) continue;
    told.push_back(std::move(gist));
    if (told.size() > kMostWaitsNamed) {
      ++more;
      continue;
    }
    const bool has_fd = others.size() == 1 && others[0].fd >= 0;
    const std::string awaited =
        Awaited(graph, node, wait, others,
                has_fd ? " as its " + DescriptorName(others[0].fd) : "");
    if (last != nullptr) text += "; and ";
    text += last != nullptr && last->verb == wait.verb
                ? awaited
                : Predicate(wait, awaited);
    last = &wait;
  }
  if (more > 0) absl::StrAppend(&text, "; and ", more, " more");
  return text;
}

// For a cause that has no wait.
std::string PlainCause(const Explanation& explanation, const Finding& finding,
                       Cause cause) {
  const std::string signal = SignalName(explanation.signal);
  if (cause == Cause::kNotSignalled && finding.may_have_been_relayed) {
    return absl::StrCat("got ", signal, " only if its parent passed it on");
  }
  for (const PlainSentence& plain : kPlainSentences) {
    if (plain.cause != cause) continue;
    if (plain.after_signal == nullptr) return plain.start;
    const bool left_the_group = cause == Cause::kNotSignalled &&
                                explanation.kill_mode == KillMode::kGroup;
    return absl::StrCat(
        plain.start, signal, plain.after_signal,
        left_the_group ? ", as it is in another process group" : "");
  }
  return "";
}

}  // namespace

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

std::string FullSentence(const Explanation& explanation, const WaitGraph& graph,
                         size_t node, Cause cause) {
  if (MainWait(graph[node], cause) == nullptr)
    return PlainCause(explanation, graph[node], cause);
  return WaitsSentence(
      graph, node, cause == Cause::kWatching ? graph[node].unlisted_waits : 0,
      [cause](const Wait& wait) {
        return wait.cause == cause && !wait.of_side_thread;
      });
}

std::string SideSentence(const WaitGraph& graph, size_t node) {
  // A pipe from a child is routine. One from an orphan is not.
  const auto is_orphan = [&graph, node](const Peer& peer) {
    const size_t other = graph.Find(peer.pid).value_or(0);
    return other > node && !graph.parent(other);
  };
  return WaitsSentence(graph, node, 0, [&](const Wait& wait) {
    return wait.of_side_thread &&
           (wait.endpoint != Endpoint::kNone ||
            wait.cause == Cause::kTerminal || wait.cause == Cause::kFifoOpen ||
            absl::c_any_of(wait.peers, is_orphan));
  });
}

std::string BriefSentence(const Explanation& explanation,
                          const WaitGraph& graph, size_t node, Cause cause) {
  const Wait* wait = MainWait(graph[node], cause);
  if (wait == nullptr) return PlainCause(explanation, graph[node], cause);
  std::vector<Peer> others = OtherPeers(graph, node, *wait);
  if (wait->holding != Holding::kNothing && others.size() > 1) others.resize(1);
  return BriefWait(graph, node, *wait, others);
}

std::string LinkSentence(const WaitGraph& graph, size_t node, const Wait& wait,
                         const Peer& peer) {
  return BriefWait(graph, node, wait, {peer});
}

}  // namespace foster
