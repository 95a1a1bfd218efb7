#include "config/values/verbs.h"

#include "absl/strings/match.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/values/scalars.h"

namespace foster {
namespace {

// In the order of Verb.
constexpr const char* kVerbNames[] = {"spawn", "close",   "restart",
                                      "wait",  "signal",  "list",
                                      "ready", "explain", "stop"};

}  // namespace

absl::StatusOr<Verb> ParseVerb(absl::string_view text) {
  std::vector<std::string> names;
  for (const char* name : kVerbNames) {
    if (absl::EqualsIgnoreCase(text, name))
      return static_cast<Verb>(names.size());
    names.emplace_back(name);
  }
  return Error("the verb ", Quoted(text), " is ",
               NotOneOf(text, names).message());
}

absl::StatusOr<VerbSet> ParseVerbs(absl::string_view text) {
  VerbSet verbs;
  if (absl::EqualsIgnoreCase(text, "all")) return verbs.set();
  for (const absl::string_view item : SplitList(text)) {
    ASSIGN_OR_RETURN(const Verb verb, ParseVerb(item));
    verbs.set(static_cast<size_t>(verb));
  }
  if (verbs.none()) return Error("name a verb, or write all");
  return verbs;
}

absl::string_view VerbName(Verb verb) {
  return kVerbNames[static_cast<size_t>(verb)];
}

}  // namespace foster
