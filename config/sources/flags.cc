#include "config/sources/flags.h"

#include <optional>

#include "absl/strings/match.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/text/suggest.h"

namespace foster {
namespace {

absl::Status RunTogether(absl::string_view word) {
  return Error(Quoted(absl::StrCat(word.substr(0, word.find(' ')), " ...")),
               " is one argument; give each option and value as its own");
}

class FlagParser {
 public:
  FlagParser(absl::Span<const std::string> words, unsigned scopes)
      : words_(words), scopes_(scopes) {}

  absl::StatusOr<Flags> Parse() && {
    while (!words_.empty() && words_[0].size() > 1 && words_[0][0] == '-') {
      const absl::string_view word = TakeWord();
      if (word == "--") break;
      RETURN_IF_ERROR(word[1] == '-' ? ParseLong(word) : ParseLetters(word));
    }
    flags_.rest.assign(words_.begin(), words_.end());
    return std::move(flags_);
  }

 private:
  absl::string_view TakeWord() {
    const absl::string_view word = words_[0];
    words_.remove_prefix(1);
    return word;
  }

  // `name` is "--flag" or "-f".
  absl::StatusOr<const Setting*> Find(absl::string_view name) const {
    const bool is_long = absl::StartsWith(name, "--") && name.size() > 2;
    for (const Setting& setting : SettingsTable()) {
      if ((setting.scopes & scopes_) != 0 &&
          (is_long ? name.substr(2) == setting.flag
                   : name[1] != '\0' && name[1] == setting.letter)) {
        return &setting;
      }
    }
    std::vector<std::string> known;
    for (const Setting& setting : SettingsTable()) {
      if ((setting.scopes & scopes_) != 0) known.push_back(setting.FlagName());
    }
    const std::string hint = is_long ? DidYouMean(name, known) : "";
    return Error(
        "unknown option ", Quoted(name),
        hint.empty() ? "; see --help, and put -- before the command" : hint);
  }

  absl::Status Add(const Setting& setting, absl::string_view name,
                   std::optional<absl::string_view> value) {
    if (!value && !setting.IsSwitch()) {
      if (words_.empty() || words_[0] == "--") {
        return Error(name, " needs a value: ", name, " ", setting.value_name);
      }
      value = TakeWord();
    }
    flags_.assignments.push_back(
        {&setting, std::string(value.value_or("yes")), std::string(name)});
    return absl::OkStatus();
  }

  absl::Status ParseLong(absl::string_view word) {
    const size_t equals = word.find('=');
    const absl::string_view name = word.substr(0, equals);
    if (absl::StrContains(name, ' ')) return RunTogether(word);
    ASSIGN_OR_RETURN(const Setting* const setting, Find(name));
    if (equals == absl::string_view::npos) {
      return Add(*setting, name, std::nullopt);
    }
    return Add(*setting, name, word.substr(equals + 1));
  }

  // As getopt does: `-sg`, `-e143`, `-e 143`.
  absl::Status ParseLetters(absl::string_view word) {
    for (size_t i = 1; i < word.size(); ++i) {
      const std::string name = {'-', word[i]};
      if (word[i] == ' ') return RunTogether(word);
      ASSIGN_OR_RETURN(const Setting* const setting, Find(name));
      if (!setting->IsSwitch() && i + 1 < word.size()) {
        return Add(*setting, name, word.substr(i + 1));
      }
      RETURN_IF_ERROR(Add(*setting, name, std::nullopt));
    }
    return absl::OkStatus();
  }

  absl::Span<const std::string> words_;
  unsigned scopes_;
  Flags flags_;
};

}  // namespace

absl::StatusOr<Flags> ParseFlags(absl::Span<const std::string> words,
                                 unsigned scopes) {
  return FlagParser(words, scopes).Parse();
}

absl::StatusOr<Words> ApplyFlags(absl::Span<const std::string> words,
                                 unsigned scopes, Settings& settings) {
  absl::StatusOr<Flags> flags = ParseFlags(words, scopes);
  if (!flags.ok()) return flags.status();
  RETURN_IF_ERROR(Apply(flags->assignments, settings));
  return std::move(flags->rest);
}

}  // namespace foster
