#include "config/values/verbs.h"

#include "absl/strings/match.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/values/scalars.h"

namespace foster {
namespace {

constexpr std::initializer_list<absl::string_view> kNames = {
    "spawn", "close", "wait", "signal", "list", "ready", "explain", "stop"};

}  // namespace

absl::StatusOr<Verb> ParseVerb(absl::string_view text) {
  const absl::StatusOr<int> index = ParseChoice(text, kNames);
  if (index.ok()) return static_cast<Verb>(*index);
  return Error("the verb ", Quoted(text), " is ", index.status().message());
}

absl::StatusOr<VerbSet> ParseVerbs(absl::string_view text) {
  VerbSet verbs;
  if (absl::EqualsIgnoreCase(text, "all")) return verbs.set();
  for (const absl::string_view item : SplitList(text)) {
    const absl::StatusOr<Verb> verb = ParseVerb(item);
    if (!verb.ok()) return verb.status();
    verbs.set(static_cast<size_t>(*verb));
  }
  if (verbs.none()) return Error("name a verb, or write all");
  return verbs;
}

absl::string_view VerbName(Verb verb) {
  return kNames.begin()[static_cast<int>(verb)];
}

}  // namespace foster
