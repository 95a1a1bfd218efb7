#include "init/explain/wording.h"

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
    {Cause::kBusy, "is running"},
    {Cause::kZombie, "is dead, and its parent has not reaped it"},
};

// "a pipe held open by sleep[5]".
std::string Awaited(const WaitGraph& graph, size_t node, const Wait& wait) {
  const std::vector<Peer> peers = graph.PeersOf(node, wait);
  const bool only_itself =
      peers.size() == 1 && peers[0].pid == graph[node].process.pid;
  const std::string names = only_itself ? "itself" : ProcessLabels(peers);
  if (wait.cause == Cause::kWaitingForChild || wait.cause == Cause::kVfork) {
    return peers.empty() ? "a child"
                         : (peers.size() > 1 ? "any of " : "") + names;
  }
  if (wait.cause == Cause::kTraced) return peers.empty() ? "its tracer" : names;
  if (wait.holding == Holding::kNothing) return wait.object;
  const bool is_lock = wait.holding == Holding::kLock;
  const char* joint = is_lock ? ", held by "
                      : wait.holding == Holding::kSocket
                          ? ", whose other end is "
                          : " held open by ";
  if (peers.empty() && wait.of_peer.empty()) {
    return wait.object + (is_lock ? ", whose holder could not be found"
                                  : " whose other end could not be found");
  }
  return absl::StrCat(wait.object, joint, peers.empty() ? "a process" : names,
                      wait.of_peer.empty() ? "" : ", which ", wait.of_peer);
}

const char* Opening(const Wait& wait) {
  if (wait.cause != Cause::kWatching) return wait.guessed ? "probably " : "";
  return wait.guessed ? "is in an event loop that probably "
                      : "is in an event loop that ";
}

const char* Conjunction(const Wait& wait) {
  return wait.guessed && wait.cause != Cause::kWatching ? "; or " : "; and ";
}

// All the waits with this cause, in one sentence. "" if there is none.
std::string WaitsSentence(const WaitGraph& graph, size_t node, Cause cause) {
  std::string text;
  size_t named = 0;
  size_t more = cause == Cause::kWatching ? graph[node].unlisted_waits : 0;
  const Wait* last = nullptr;
  for (const Wait& wait : graph[node].waits) {
    if (wait.cause != cause) continue;
    const std::string awaited = Awaited(graph, node, wait);
    if (named == kMostWaitsNamed || (named > 0 && text.ends_with(awaited))) {
      ++more;
      continue;
    }
    text += named++ == 0 ? Opening(wait) : Conjunction(wait);
    if (last == nullptr || last->verb != wait.verb) {
      absl::StrAppend(&text, wait.verb, awaited.empty() ? "" : " ");
    }
    text += awaited;
    last = &wait;
  }
  if (more > 0) absl::StrAppend(&text, "; and ", more, " more");
  return text;
}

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

std::string CauseSentence(const Explanation& explanation,
                          const WaitGraph& graph, size_t node, Cause cause) {
  if (cause == Cause::kNotSignalled && graph[node].may_have_been_relayed) {
    return absl::StrCat("got ", SignalName(explanation.signal),
                        " only if its parent passed it on");
  }
  for (const PlainSentence& plain : kPlainSentences) {
    if (plain.cause != cause) continue;
    if (plain.after_signal == nullptr) return plain.start;
    const bool left_the_group = cause == Cause::kNotSignalled &&
                                explanation.kill_mode == KillMode::kGroup;
    return absl::StrCat(
        plain.start, SignalName(explanation.signal), plain.after_signal,
        left_the_group ? ", as it is in another process group" : "");
  }
  return WaitsSentence(graph, node, cause);
}

}  // namespace foster
