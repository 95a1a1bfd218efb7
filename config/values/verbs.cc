#include "config/values/verbs.h"

#include "absl/strings/match.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/values/scalars.h"

namespace foster {
namespace {

struct NamedVerb {
  Verb verb;
  const char* name;
};

constexpr NamedVerb kNamedVerbs[] = {
    {Verb::kSpawn, "spawn"},     {Verb::kClose, "close"},
    {Verb::kWait, "wait"},       {Verb::kSignal, "signal"},
    {Verb::kList, "list"},       {Verb::kReady, "ready"},
    {Verb::kExplain, "explain"}, {Verb::kStop, "stop"},
};

}  // namespace

absl::StatusOr<Verb> ParseVerb(absl::string_view text) {
  std::vector<std::string> names;
  for (const auto& [verb, name] : kNamedVerbs) {
    if (absl::EqualsIgnoreCase(text, name)) return verb;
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
  for (const NamedVerb& named : kNamedVerbs) {
    if (named.verb == verb) return named.name;
  }
  return "";
}

}  // namespace foster
