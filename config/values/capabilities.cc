#include "config/values/capabilities.h"

#include <sys/capability.h>

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/text/suggest.h"
#include "config/values/scalars.h"

namespace foster {
namespace {

// Indexed by capability.
std::vector<std::string> AllNames() {
  std::vector<std::string> names;
  for (cap_value_t capability = 0; capability <= CAP_LAST_CAP; ++capability) {
    char* name = cap_to_name(capability);
    names.push_back(absl::AsciiStrToUpper(absl::NullSafeStringView(name)));
    cap_free(name);
  }
  return names;
}

}  // namespace

absl::StatusOr<CapabilitySet> ParseCapabilities(absl::string_view text) {
  CapabilitySet set = 0;
  if (absl::EqualsIgnoreCase(text, "none")) return set;
  const std::vector<std::string> known = AllNames();
  for (const absl::string_view item : SplitList(text)) {
    const std::string name = absl::StrCat(
        "CAP_", absl::StripPrefix(absl::AsciiStrToUpper(item), "CAP_"));
    const auto found = absl::c_find(known, name);
    if (found == known.end()) {
      return Error(Quoted(item), " is not a capability",
                   DidYouMean(name, known));
    }
    set |= CapabilityBit(static_cast<int>(found - known.begin()));
  }
  if (set == 0) return Error("name a capability, or write none");
  return set;
}

std::string CapabilityNames(CapabilitySet set) {
  std::vector<std::string> held;
  for (std::string& name : AllNames()) {
    if ((set & 1) != 0) held.push_back(std::move(name));
    set >>= 1;
  }
  return held.empty() ? "none" : absl::StrJoin(held, ",");
}

}  // namespace foster
