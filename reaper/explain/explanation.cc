#include "reaper/explain/explanation.h"

namespace foster {
namespace {

// In the order of Cause.
constexpr const char* kCauseNames[] = {
    "after-signal", "stopped",   "uninterruptible", "no-permission",
    "ignored",      "blocked",   "not-signalled",   "caught",
    "busy",         "pipe-read", "pipe-write",      "waiting-for-child",
    "zombie",
};

}  // namespace

absl::string_view CauseName(Cause cause) {
  return kCauseNames[static_cast<int>(cause)];
}

std::vector<Cause> CauseSet::List() const {
  std::vector<Cause> causes;
  for (size_t i = 0; i < std::size(kCauseNames); ++i) {
    if (Has(static_cast<Cause>(i))) causes.push_back(static_cast<Cause>(i));
  }
  return causes;
}

std::vector<std::string> CauseSet::Names() const {
  std::vector<std::string> names;
  for (const Cause cause : List()) names.emplace_back(CauseName(cause));
  return names;
}

CauseSet Explanation::AllCauses() const {
  CauseSet all;
  for (const Finding& finding : findings) all |= finding.causes;
  return all;
}

}  // namespace foster
