#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "config/text/printable.h"
#include "init/explain/text/wording.h"

namespace foster {
namespace {

std::string LabelOf(const WaitGraph& graph, size_t node) {
  return ProcessLabel(graph.AsPeer(node));
}

// A title is said once, however many processes have it.
void DropRepeatedTitle(const Peer& process, std::string& text) {
  const std::string suffix = TitleSuffix(process);
  const size_t first = text.find(suffix);
  if (suffix.empty() || first == std::string::npos) return;
  for (size_t at = first + 1;
       (at = text.find(suffix, at)) != std::string::npos;) {
    text.erase(at, suffix.size());
  }
}

// The first wait of `node` for another process of a deadlock, and that process.
std::pair<const Wait*, size_t> NextInCycle(const WaitGraph& graph,
                                           size_t node) {
  for (const Wait& wait : graph[node].waits) {
    for (const Peer& peer : graph.PeersOf(node, wait)) {
      const size_t next = graph.Find(peer.pid).value_or(node);
      if (next != node && graph[next].causes.Has(Cause::kDeadlock)) {
        return {&wait, next};
      }
    }
  }
  return {nullptr, node};
}

std::string CycleSentence(const WaitGraph& graph, size_t node) {
  constexpr size_t kMostSteps = 4;
  std::string text = "Deadlock: ";
  std::vector<size_t> told;
  while (!absl::c_linear_search(told, node)) {
    const auto [wait, next] = NextInCycle(graph, node);
    if (wait == nullptr || told.size() == kMostSteps)
      return text + "; and so on";
    absl::StrAppend(&text, told.empty() ? "" : "; ", LabelOf(graph, node), " ",
                    LinkSentence(graph, node, *wait, graph.AsPeer(next)));
    DropRepeatedTitle(graph.AsPeer(node), text);
    DropRepeatedTitle(graph.AsPeer(next), text);
    told.push_back(std::exchange(node, next));
  }
  return text;
}

// What the holder itself does.
std::string OwnSentence(const Explanation& explanation, const WaitGraph& graph,
                        size_t node) {
  const Finding& finding = graph[node];
  const std::vector<Cause> causes = TellingCauses(finding, explanation.signal);
  const Cause main = MainCause(finding, explanation.signal);
  std::string text = explanation.complete
                         ? "shows none of the known causes of a hang"
                         : "could not be examined in time";
  if (!causes.empty())
    text = BriefSentence(explanation, graph, node, causes[0]);
  if (finding.causes.Has(main) && main != causes[0]) {
    // Only the init knows that the signal was sent at all.
    if (causes[0] == Cause::kCaught && explanation.kill_mode) {
      text = "has handled " + SignalName(explanation.signal);
    }
    absl::StrAppend(&text, ", and ",
                    BriefSentence(explanation, graph, node, main));
  }
  // Where foster can name no wait, the kernel's own word is the best lead.
  if ((main == Cause::kZombie || main == Cause::kUninterruptible) &&
      !finding.channel.empty()) {
    absl::StrAppend(&text, "; its wchan is ", Quoted(finding.channel));
  }
  return text;
}

std::string HoldupSentence(const Explanation& explanation,
                           const WaitGraph& graph, const Holdup& holdup) {
  if (holdup.hidden) {
    return absl::StrCat("What ", LabelOf(graph, *holdup.hidden), " waits for ",
                        DenialSentence(graph[*holdup.hidden].denial));
  }
  if (holdup.blames_last_wait ||
      (!holdup.node && holdup.last_wait != nullptr)) {
    return absl::StrCat(holdup.last_wait->of_side_thread ? "A thread of " : "",
                        LabelOf(graph, holdup.last_waiter), " ",
                        LinkSentence(graph, holdup.last_waiter,
                                     *holdup.last_wait, holdup.holder));
  }
  const size_t node = holdup.node.value_or(0);
  if (graph[node].causes.Has(Cause::kDeadlock))
    return CycleSentence(graph, node);
  const std::string own = OwnSentence(explanation, graph, node);
  // The waiter is left out if the sentence names it anyway.
  if (!holdup.waiter ||
      absl::StrContains(
          own, absl::StrCat("[", graph[*holdup.waiter].process.pid, "]"))) {
    return absl::StrCat(LabelOf(graph, node), " ", own);
  }
  // /proc shows no difference between a stuck worker and an idle one.
  std::vector<Peer> alike;
  for (const size_t end : holdup.ends) {
    if (graph[node].causes == CauseSet::Of(Cause::kThreads) &&
        graph[end].causes == graph[node].causes)
      alike.push_back(graph.AsPeer(end));
  }
  if (alike.size() > 1 && absl::c_linear_search(holdup.ends, node)) {
    return absl::StrCat("Any of ", ProcessLabels(alike), " may hold up ",
                        LabelOf(graph, *holdup.waiter), ": each ", own);
  }
  const bool is_unsure =
      holdup.doubt == Doubt::kElsewhere && holdup.doubted >= *holdup.waiter;
  return absl::StrCat(LabelOf(graph, node),
                      is_unsure ? " may hold up " : " holds up ",
                      LabelOf(graph, *holdup.waiter), ": it ", own);
}

}  // namespace

std::string Headline(const Explanation& explanation, const WaitGraph& graph,
                     const Holdup& holdup) {
  std::string text = HoldupSentence(explanation, graph, holdup);
  DropRepeatedTitle(holdup.holder, text);
  return text + ".\n";
}

std::string Caveats(const WaitGraph& graph, const Holdup& holdup) {
  std::string text;
  if (holdup.hidden) return text;
  if (!holdup.node) {
    text = absl::StrCat("  ", ProcessLabel(holdup.holder),
                        " is outside this tree; try foster explain ",
                        holdup.holder.pid, ".\n");
  }
  if (holdup.doubt != Doubt::kNone) {
    absl::StrAppend(&text, "  ", LabelOf(graph, holdup.doubted),
                    holdup.doubt == Doubt::kSeveral
                        ? " waits for any of several processes, so this is "
                          "only the likeliest.\n"
                        : " may be waiting for that, or for something else.\n");
  }
  return text;
}

const char* DenialSentence(Denial denial) {
  switch (denial) {
    case Denial::kYama:
      return "is unreadable under Yama; ask with foster ctl explain, or with "
             "sudo";
    case Denial::kNoCapability:
      return "is unreadable without a capability; use --cap-add SYS_PTRACE";
    default:
      return "is unreadable to this user; ask as root";
  }
}

}  // namespace foster
