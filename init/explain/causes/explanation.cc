#include "init/explain/causes/explanation.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "config/text/printable.h"

namespace foster {

absl::string_view CauseName(Cause cause) {
  switch (cause) {
    case Cause::kDeadlock:
      return "deadlock";
    case Cause::kDumpingCore:
      return "dumping-core";
    case Cause::kAfterSignal:
      return "after-signal";
    case Cause::kFrozen:
      return "frozen";
    case Cause::kTraced:
      return "traced";
    case Cause::kStopped:
      return "stopped";
    case Cause::kVfork:
      return "vfork";
    case Cause::kUninterruptible:
      return "uninterruptible";
    case Cause::kNoPermission:
      return "no-permission";
    case Cause::kIgnored:
      return "ignored";
    case Cause::kBlocked:
      return "blocked";
    case Cause::kNotSignalled:
      return "not-signalled";
    case Cause::kPending:
      return "pending";
    case Cause::kCaught:
      return "caught";
    case Cause::kStarved:
      return "starved";
    case Cause::kBusy:
      return "busy";
    case Cause::kLock:
      return "lock";
    case Cause::kFifoOpen:
      return "fifo-open";
    case Cause::kTerminal:
      return "terminal";
    case Cause::kPipeRead:
      return "pipe-read";
    case Cause::kPipeWrite:
      return "pipe-write";
    case Cause::kSocket:
      return "socket";
    case Cause::kWatching:
      return "watching";
    case Cause::kThreads:
      return "threads";
    case Cause::kRetrying:
      return "retrying";
    case Cause::kWaitingForChild:
      return "waiting-for-child";
    case Cause::kSleeping:
      return "sleeping";
    case Cause::kZombie:
      return "zombie";
  }
  return "";
}

std::vector<Cause> CauseSet::List() const {
  std::vector<Cause> causes;
  for (int i = 0; i <= static_cast<int>(Cause::kZombie); ++i) {
    if (Has(static_cast<Cause>(i))) causes.push_back(static_cast<Cause>(i));
  }
  return causes;
}

std::vector<std::string> CauseSet::Names() const {
  std::vector<std::string> names;
  for (const Cause cause : List()) names.emplace_back(CauseName(cause));
  return names;
}

std::string TitleSuffix(const Peer& process) {
  return process.title.empty()
             ? ""
             : absl::StrCat(" (", Printable(process.title), ")");
}

std::string ProcessLabel(const Peer& process) {
  return absl::StrCat(Printable(process.comm), "[", process.pid, "]",
                      TitleSuffix(process));
}

bool Wait::ReadsStdin() const {
  return fd == 0 && of_peer.empty() && holding != Holding::kReadEnd &&
         endpoint == Endpoint::kNone;
}

bool Wait::IsHeldBy(pid_t pid) const {
  return absl::c_any_of(peers,
                        [pid](const Peer& peer) { return peer.pid == pid; });
}

bool Finding::MissedTheSignal() const {
  return causes.HasAny(CauseSet::Of(Cause::kAfterSignal, Cause::kIgnored,
                                    Cause::kBlocked)) ||
         (causes.Has(Cause::kNotSignalled) && !may_have_been_relayed);
}

const Wait* MainWait(const Finding& finding, Cause cause) {
  const Wait* main = nullptr;
  for (const Wait& wait : finding.waits) {
    // A socket with an address says more than the pipes beside it.
    const bool says_more =
        main == nullptr || (main->endpoint == Endpoint::kNone &&
                            wait.endpoint != Endpoint::kNone && wait.in_loop);
    if (wait.cause == cause && says_more) main = &wait;
  }
  return main;
}

CauseSet Explanation::AllCauses() const {
  CauseSet all;
  for (const Finding& finding : findings) all |= finding.causes;
  return all;
}

}  // namespace foster
