#include "config/variables/shell_script.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"

namespace foster {
namespace {

// Their script is the first word that is no option, if an option has a `c`.
constexpr absl::string_view kShells[] = {
    "sh",   "ash",   "dash", "bash", "rbash", "bash-static",
    "ksh",  "ksh93", "mksh", "oksh", "zsh",   "yash",
    "posh", "hush",  "fish", "csh",  "tcsh"};
// They give a shell the word after -c. One user or file may come before it.
constexpr absl::string_view kShellStarters[] = {"su", "runuser", "sg", "flock",
                                                "script"};
constexpr absl::string_view kOptionsWithValue[] = {
    "-s",      "-g",        "-G",     "-w",       "-E",         "--shell",
    "--group", "--timeout", "--wait", "--rcfile", "--init-file"};
constexpr size_t kMostWordsAfterShell = 32;

bool IsOption(absl::string_view word) { return word.find_first_of("-+") == 0; }

bool HasLetter(absl::string_view word, absl::string_view letters) {
  return IsOption(word) && !absl::StartsWith(word, "--") &&
         word.find_first_of(letters) != absl::string_view::npos;
}

bool TakesValue(absl::string_view word) {
  return HasLetter(word, "oO") ||
         absl::c_linear_search(kOptionsWithValue, word);
}

}  // namespace

bool IsShellScript(const Words& before, absl::string_view word) {
  if (before.empty()) return false;
  const bool after_c = HasLetter(before.back(), "c") ||
                       before.back() == "--command" ||
                       absl::StartsWith(word, "--command=");
  bool has_c = false;
  int operands = 0;
  const size_t first =
      before.size() - std::min(before.size(), kMostWordsAfterShell);
  for (size_t i = before.size(); i-- > first && operands < 2;) {
    const absl::string_view earlier = before[i];
    const absl::string_view program = earlier.substr(earlier.rfind('/') + 1);
    if ((has_c && operands == 0 && absl::c_linear_search(kShells, program)) ||
        (after_c && absl::c_linear_search(kShellStarters, program))) {
      return true;
    }
    has_c |= HasLetter(earlier, "c");
    operands += !IsOption(earlier) && (i == 0 || !TakesValue(before[i - 1]));
  }
  return false;
}

}  // namespace foster
