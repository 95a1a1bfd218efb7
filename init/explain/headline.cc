#include "init/explain/headline.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "config/text/printable.h"
#include "init/explain/wording.h"

namespace foster {
namespace {

std::string LabelOf(const WaitGraph& graph, size_t node) {
  return ProcessLabel(graph.AsPeer(node));
}

// The first wait of `node` for another process of a deadlock, and that process.
std::pair<Cause, size_t> NextInCycle(const WaitGraph& graph, size_t node) {
  for (const Wait& wait : graph[node].waits) {
    for (const Peer& peer : graph.PeersOf(node, wait)) {
      const size_t next = graph.Find(peer.pid).value_or(node);
      if (next != node && graph[next].causes.Has(Cause::kDeadlock)) {
        return {wait.cause, next};
      }
    }
  }
  return {Cause::kDeadlock, node};
}

std::string CycleSentence(const Explanation& explanation,
                          const WaitGraph& graph, size_t node) {
  constexpr size_t kMostSteps = 4;
  std::string text = "Deadlock: ";
  std::vector<size_t> told;
  while (!absl::c_linear_search(told, node)) {
    if (told.size() == kMostSteps) return text + "; and so on";
    const auto [cause, next] = NextInCycle(graph, node);
    absl::StrAppend(&text, told.empty() ? "" : "; ", LabelOf(graph, node), " ",
                    CauseSentence(explanation, graph, node, cause));
    told.push_back(std::exchange(node, next));
  }
  return text;
}

// What the holder itself does. "" if nothing is known.
std::string OwnSentence(const Explanation& explanation, const WaitGraph& graph,
                        size_t node) {
  const std::vector<Cause> causes =
      TellingCauses(graph[node], explanation.signal);
  if (causes.empty()) return "";
  std::string text = CauseSentence(explanation, graph, node, causes[0]);
  // These say that the process has not ended, and the next cause says why.
  const bool needs_next =
      causes[0] == Cause::kCaught || causes[0] == Cause::kPending ||
      (causes[0] == Cause::kNotSignalled && graph[node].may_have_been_relayed);
  if (causes.size() == 1 || !needs_next) return text;
  // Only the init knows that the signal was sent at all.
  if (causes[0] == Cause::kCaught && explanation.kill_mode) {
    text = "has handled " + SignalName(explanation.signal);
  }
  return absl::StrCat(text, ", and ",
                      CauseSentence(explanation, graph, node, causes[1]));
}

// What the holder has that another waits for. "" for a child.
std::string HeldSentence(const WaitGraph& graph, const Holdup& holdup) {
  const Wait* wait = holdup.last_wait;
  if (wait == nullptr || wait->holding == Holding::kNothing) return "";
  return absl::StrCat(
      "holds, as its fd ", holdup.holder.fd,
      wait->holding == Holding::kLock ? ", " : ", the other end of ",
      wait->object, " that ", LabelOf(graph, holdup.last_waiter), " ",
      wait->verb, wait->of_peer.empty() ? "" : ", but ", wait->of_peer);
}

// Where foster can name no wait, the kernel's own word is the best lead.
std::string ChannelSentence(const Finding& finding) {
  CauseSet others = finding.causes;
  others.Remove(Cause::kCaught);
  others.Remove(Cause::kPending);
  others.Remove(Cause::kUninterruptible);
  if (others != CauseSet() || finding.channel.empty()) return "";
  return absl::StrCat(" Its wchan is ", Quoted(finding.channel), ".");
}

const char* DoubtSentence(Doubt doubt) {
  switch (doubt) {
    case Doubt::kSeveral:
      return " waits for any of several processes, so this is only the "
             "likeliest.";
    case Doubt::kHidden:
      return " does not show which descriptor it waits on, so this is only the "
             "likeliest.";
    default:
      return " may be waiting for that, or for something else.";
  }
}

}  // namespace

std::string Headline(const Explanation& explanation, const WaitGraph& graph,
                     const Holdup& holdup) {
  if (holdup.node && graph[*holdup.node].causes.Has(Cause::kDeadlock)) {
    return CycleSentence(explanation, graph, *holdup.node) + ".\n";
  }
  std::string why = HeldSentence(graph, holdup);
  const bool holds_nothing = why.empty();
  const std::string own =
      holdup.node ? OwnSentence(explanation, graph, *holdup.node) : "";
  absl::StrAppend(&why, why.empty() || own.empty() ? "" : ", and ", own);
  std::string text = ProcessLabel(holdup.holder);
  if (holdup.waiter) {
    absl::StrAppend(
        &text, holdup.node ? "" : ", outside this tree,",
        holdup.doubt == Doubt::kElsewhere && holdup.doubted >= *holdup.waiter
            ? " may hold up "
            : " holds up ",
        LabelOf(graph, *holdup.waiter), why.empty() ? "" : ": it ");
  } else if (why.empty()) {
    text += explanation.complete ? " shows none of the known causes of a hang"
                                 : " could not be examined in time";
  } else {
    text += " ";
  }
  absl::StrAppend(&text, why, ".");
  if (holdup.node && holds_nothing)
    text += ChannelSentence(graph[*holdup.node]);
  if (holdup.doubt != Doubt::kNone) {
    absl::StrAppend(&text, " ", LabelOf(graph, holdup.doubted),
                    DoubtSentence(holdup.doubt));
  }
  return text + "\n";
}

}  // namespace foster
