#include "init/explain/causes/explanation.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "config/text/printable.h"
#include "reaper/report/brief.h"

namespace foster {

absl::string_view CauseName(Cause cause) {
  // In the order of the enum. A pointer for each would cost a relocation.
  static constexpr char kNames[] =
      "deadlock dumping-core after-signal frozen traced stopped vfork "
      "uninterruptible no-permission ignored blocked not-signalled pending "
      "caught starved busy lock fifo-open terminal pipe-read pipe-write socket "
      "watching threads retrying waiting-for-child sleeping zombie";
  static_assert(std::ranges::count(kNames, ' ') ==
                static_cast<int>(Cause::kZombie));
  return SplitFields(kNames)[static_cast<size_t>(cause)];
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
  return NameAndPid(process.comm, process.pid) + TitleSuffix(process);
}

bool Wait::ReadsStdin() const {
  return fd == 0 && of_peer.empty() && holding != Holding::kReadEnd &&
         endpoint == Endpoint::kNone;
}

bool Wait::IsHeldBy(pid_t pid) const {
  return absl::c_any_of(peers,
                        [pid](const Peer& peer) { return peer.pid == pid; });
}

bool Finding::Listens() const {
  return absl::c_any_of(waits, [](const Wait& wait) {
    return wait.endpoint == Endpoint::kListener && !wait.of_side_thread;
  });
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
    if (wait.cause == cause && !wait.of_side_thread && says_more) main = &wait;
  }
  return main;
}

CauseSet Explanation::AllCauses() const {
  CauseSet all;
  for (const Finding& finding : findings) all |= finding.causes;
  return all;
}

}  // namespace foster
