#include "config/shell_syntax.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "config/text/printable.h"
#include "config/user_variables.h"

namespace foster {
namespace {

constexpr absl::string_view kShells[] = {"sh",   "ash", "dash", "bash",   "ksh",
                                         "mksh", "zsh", "su",   "runuser"};
constexpr absl::string_view kSetByFoster[] = {"MAINPID", "HOME", "FOSTER_JOB",
                                              "FOSTER_CONTROL"};

// The index of the word that a shell runs for its -c, or one past the end.
size_t IndexOfScript(const Words& words) {
  bool after_shell = false;
  for (size_t i = 0; i < words.size(); ++i) {
    const absl::string_view word = words[i];
    if (after_shell && absl::StartsWith(word, "-") &&
        !absl::StartsWith(word, "--") && absl::StrContains(word, 'c')) {
      return i + 1;
    }
    after_shell |=
        absl::c_linear_search(kShells, word.substr(word.rfind('/') + 1));
  }
  return words.size();
}

absl::string_view LeadingName(absl::string_view text) {
  size_t size = 0;
  while (size < text.size() &&
         (absl::ascii_isalnum(text[size]) || text[size] == '_')) {
    ++size;
  }
  return text.substr(0, size);
}

enum class Dollars { kUnexpanded, kAll };

// The first `$NAME` or `${NAME...}` of `text`. Without braces only a name in
// capitals counts, since `$host` and `$1` are often meant for the program.
absl::string_view FindDollar(absl::string_view text, Dollars which) {
  for (size_t at = text.find('$'); at != absl::string_view::npos;
       at = text.find('$', at + 2)) {
    const bool braced = text.substr(at + 1, 1) == "{";
    const size_t start = at + (braced ? 2 : 1);
    const absl::string_view name = LeadingName(text.substr(start));
    if (!IsVariableName(name)) continue;
    if (!braced && absl::c_none_of(name, absl::ascii_islower))
      return text.substr(at, name.size() + 1);
    if (braced && (which == Dollars::kAll ||
                   text.substr(start + name.size(), 1) != "}")) {
      return text.substr(at, name.size() + 3);
    }
  }
  return "";
}

}  // namespace

std::string UnreadShellSyntax(const CommandLine& command) {
  if (!command.has_variables) return "";
  if (!command.shell_operator.empty()) {
    return absl::StrCat("has no shell to read ", Quoted(command.shell_operator),
                        "; use sh -c '...', or quote it if it is an argument");
  }
  const size_t script = IndexOfScript(command.words);
  for (size_t i = 0; i < command.words.size(); ++i) {
    const absl::string_view word = command.words[i];
    if (absl::StrContains(word, "%(ENV_"))
      return "leaves supervisord's %(ENV_NAME)s as it is; write ${NAME}";
    const absl::string_view found = FindDollar(word, Dollars::kUnexpanded);
    if (i == script || found.empty()) continue;
    if (absl::StartsWith(found, "${")) {
      return absl::StrCat("leaves ", Printable(found),
                          "...} as it is; set the default with ENV and write "
                          "${NAME}, or use sh -c '...'");
    }
    if (found != word) {
      return absl::StrCat("leaves ", found, " inside a word as it is; write ${",
                          found.substr(1), "}, or $", found, " to keep it");
    }
  }
  return "";
}

std::string EmptiedShellVariable(const CommandLine& command,
                                 const JobSettings& job,
                                 const Environment& environment) {
  const size_t script = IndexOfScript(command.words);
  if (!command.has_variables || script >= command.words.size()) return "";
  // Each look-up scans the job's variables, and a file can hold many of both.
  int looks_left = 100;
  std::string unset;
  ExpandVariables({command.words[script]}, [&](absl::string_view name) {
    if (unset.empty() && looks_left-- > 0 &&
        !absl::c_linear_search(kSetByFoster, name) &&
        !FindJobVariable(environment, job, name)) {
      unset = std::string(name);
    }
    return absl::string_view();
  });
  if (unset.empty()) return "";
  return absl::StrCat("has ${", unset,
                      "}, which is unset, so foster empties it before the "
                      "shell starts; write $${",
                      unset, "} to leave it to the shell");
}

std::string UnexpandedValue(const Words& entries) {
  for (const std::string& entry : entries) {
    const absl::string_view value = ValueOfVariable(entry);
    if (FindDollar(value, Dollars::kAll).empty() &&
        !absl::StrContains(value, "%(ENV_")) {
      continue;
    }
    // The value may be a secret, so it is not shown.
    const std::string name = Printable(NameOfVariable(entry));
    return absl::StrCat("expands no variable in the value of ", name,
                        "; start the command with env ", name, "=...${NAME}");
  }
  return "";
}

}  // namespace foster
