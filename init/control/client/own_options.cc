#include "init/control/client/own_options.h"

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "config/settings_table.h"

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

}  // namespace

size_t WordsBeforeCommand(absl::string_view verb) {
  if (verb == "run") return 0;
  return absl::EqualsIgnoreCase(verb, "spawn") ? 1 : SIZE_MAX;
}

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

}  // namespace foster
