#include "config/sources/near_miss.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "config/settings_table.h"
#include "config/text/suggest.h"
#include "config/values/scalars.h"

namespace foster {
namespace {

constexpr absl::string_view kVariablePrefix = "FOSTER_";
constexpr size_t kLongestNearMiss = 64;

// Names that are far by their spelling, but that people expect to exist.
constexpr struct {
  const char* letters;
  const char* variable;
} kExpectedNames[] = {
    {"GROUP", "FOSTER_USER"},
    {"SINGLECHILD", "FOSTER_KILL_MODE"},
    {"STOPSIGNAL", "FOSTER_KILL_SIGNAL"},
    {"CONFIGFILE", "FOSTER_CONFIG"},
};

// What follows the prefix, in capitals.
Words WordsOfVariable(absl::string_view name) {
  std::string text = absl::AsciiStrToUpper(name.substr(kVariablePrefix.size()));
  for (char& letter : text) {
    if (letter == '_' || letter == '-') letter = ' ';
  }
  Words words;
  for (const absl::string_view word : SplitList(text)) words.emplace_back(word);
  return words;
}

// A service called foster-X gives each pod FOSTER_X_SERVICE_HOST, FOSTER_X_PORT
// and more, which all have one of these words.
bool IsServiceVariable(const Words& words) {
  return absl::c_linear_search(words, "SERVICE") ||
         absl::c_linear_search(words, "PORT");
}

// Keeps the closest of the variables that it is shown.
class NearestVariable {
 public:
  explicit NearestVariable(Words words)
      : words_(std::move(words)),
        letters_(absl::StrJoin(words_, "")),
        least_(letters_.size() < 8 ? 2 : 3) {}

  void Consider(const std::string& variable, absl::string_view key) {
    const Words words = WordsOfVariable(variable);
    const std::string letters = absl::StrJoin(words, "");
    size_t distance = EditDistance(letters_, letters);
    if (absl::EqualsIgnoreCase(letters_, key) ||
        absl::c_is_permutation(words_, words)) {
      distance = 0;
    } else if (words_.size() < words.size() &&
               std::equal(words_.begin(), words_.end(), words.begin())) {
      distance = 1;  // It was cut short.
    } else if (letters_.size() < 4) {
      return;  // So short a name is one letter from many.
    }
    if (distance < least_) {
      least_ = distance;
      nearest_ = variable;
    }
  }

  const std::string& letters() const { return letters_; }
  const std::string& nearest() const { return nearest_; }

 private:
  Words words_;
  std::string letters_;
  size_t least_;
  std::string nearest_;
};

}  // namespace

std::string VariableMeantBy(absl::string_view name) {
  if (!absl::StartsWithIgnoreCase(name, kVariablePrefix) ||
      name.size() > kLongestNearMiss) {
    return "";
  }
  Words words = WordsOfVariable(name);
  if (words.empty() || IsServiceVariable(words)) return "";
  NearestVariable search(std::move(words));
  for (const auto& [letters, variable] : kExpectedNames) {
    if (search.letters() == letters) return variable;
  }
  for (const Setting& setting : SettingsTable()) {
    const std::string variable = setting.VariableName();
    if (!variable.empty()) search.Consider(variable, setting.key);
  }
  search.Consider(std::string(kConnectVariable), "");
  return search.nearest() == name ? "" : search.nearest();
}

}  // namespace foster
