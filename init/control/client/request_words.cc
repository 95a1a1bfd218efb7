#include "init/control/client/request_words.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "config/settings_table.h"
#include "config/sources/flags.h"

namespace foster {
namespace {

constexpr unsigned kOwnScopes = kCtlScope | kHelpScope;

const Setting* FindRequestOption(absl::string_view word) {
  if (!absl::ConsumePrefix(&word, "--") || word.empty()) return nullptr;
  for (const Setting& setting : SettingsTable()) {
    const bool applies =
        (setting.scopes & (kCtlScope | kJobScope | kSpawnScope)) != 0 ||
        setting.Name() == "help";
    if (applies && *setting.flag != '\0' &&
        word.substr(0, word.find('=')) == setting.flag)
      return &setting;
  }
  return nullptr;
}

// SIZE_MAX for a verb that takes no command.
size_t WordsBeforeCommand(absl::string_view verb) {
  if (verb == "run") return 0;
  return absl::EqualsIgnoreCase(verb, "spawn") ? 1 : SIZE_MAX;
}

}  // namespace

Words TakeOwnOptions(Words& request) {
  Words own;
  if (request.empty()) return own;
  size_t plain_left = WordsBeforeCommand(request[0]);
  for (auto word = request.begin() + 1; word != request.end();) {
    if (!absl::StartsWith(*word, "--")) {
      // Where a job's name is due, -c is that name.
      const bool is_switch = plain_left == 0 && *word == "-c";
      if (!is_switch && plain_left-- == 0) break;
      ++word;
      continue;
    }
    const Setting* const option = FindRequestOption(*word);
    if (option == nullptr) break;
    const bool value_follows = !option->IsSwitch() &&
                               !absl::StrContains(*word, '=') &&
                               word + 1 != request.end() && word[1] != "--";
    const auto end = word + (value_follows ? 2 : 1);
    if ((option->scopes & kOwnScopes) == 0) {
      word = end;
    } else {
      own.insert(own.end(), word, end);
      word = request.erase(word, end);
    }
  }
  return own;
}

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
