#include "init/control/client/client_values.h"

#include "absl/strings/str_cat.h"
#include "config/settings_table.h"
#include "config/sources/flags.h"
#include "init/control/client/own_options.h"

namespace foster {

Words FillInVariables(Words& request, const Environment& environment) {
  Words warnings;
  const size_t names = WordsBeforeCommand(request[0]);
  if (names >= request.size()) return warnings;
  const auto words = absl::MakeConstSpan(request);
  const absl::StatusOr<Flags> flags =
      ParseFlags(words.subspan(1 + names), kJobScope | kSpawnScope);
  // The request stays as it is, since a newer foster may understand it.
  if (!flags.ok()) return warnings;
  Words filled(words.begin(), words.begin() + 1 + names);
  bool changed = false;
  for (const Assignment& flag : flags->assignments) {
    std::string value = flag.value;
    if (flag.setting->Name() == "Environment" && IsVariableName(value)) {
      changed = true;
      const auto own = FindVariable(environment, value);
      if (!own) {
        warnings.push_back(absl::StrCat("--env ", value,
                                        " has no effect: ctl has no such "
                                        "variable; export it, or add =VALUE"));
        continue;
      }
      absl::StrAppend(&value, "=", *own);
    }
    filled.push_back(absl::StrCat(flag.setting->FlagName(), "=", value));
  }
  filled.emplace_back("--");
  filled.insert(filled.end(), flags->rest.begin(), flags->rest.end());
  if (changed) request = std::move(filled);
  return warnings;
}

}  // namespace foster
