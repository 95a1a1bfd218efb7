#include "config/variables/expander.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "config/text/status.h"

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

// Whether `word`, coming after `before`, is the script of `sh -c` or the like.
// The shell may stand behind a wrapper, as in `gosu app bash -ec`.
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

// A variable, or else one character of text.
struct Piece {
  absl::string_view name;
  bool opens_default = false;
  char character = 0;
};

absl::StatusOr<Piece> TakePiece(absl::string_view& text) {
  const Piece plain = {.character = text[0]};
  text.remove_prefix(1);
  if (plain.character != '$' || absl::ConsumePrefix(&text, "$")) return plain;
  if (absl::StartsWith(text, "("))
    return Error("no shell reads $(...); use sh -c '...', or $$ for a plain $");
  absl::string_view rest = text;
  const bool braced = absl::ConsumePrefix(&rest, "{");
  Piece variable = {.name = LeadingName(rest)};
  rest.remove_prefix(variable.name.size());
  // `$1` and Java's `${user.home}` are meant for the program.
  if (variable.name.empty() || (braced && absl::StartsWith(rest, ".")))
    return plain;
  variable.opens_default = braced && absl::ConsumePrefix(&rest, ":-");
  if (braced && !variable.opens_default && !absl::ConsumePrefix(&rest, "}")) {
    return Error("write ${", variable.name, "} or ${", variable.name,
                 ":-DEFAULT}, or $$ for a plain $");
  }
  text = rest;
  return variable;
}

bool IsOneVariable(absl::string_view pattern) {
  return absl::ConsumePrefix(&pattern, "$") &&
         (IsVariableName(pattern) ||
          (absl::ConsumePrefix(&pattern, "{") &&
           absl::ConsumeSuffix(&pattern, "}") && IsVariableName(pattern)));
}

}  // namespace

void Expander::Set(absl::string_view name, std::optional<std::string> value) {
  own_[std::string(name)] = std::move(value);
}

std::optional<absl::string_view> Expander::Find(absl::string_view name) {
  if (const auto own = own_.find(name); own != own_.end()) return own->second;
  if (inherited_.empty()) {
    for (const absl::string_view entry : environment_)
      inherited_.emplace(NameOfVariable(entry), ValueOfVariable(entry));
  }
  const auto found = inherited_.find(name);
  if (found == inherited_.end()) return std::nullopt;
  return found->second;
}

absl::Status Expander::Append(absl::string_view name, std::string& out) {
  const std::optional<absl::string_view> value = Find(name);
  if (!value && unset_ == nullptr) {
    return Error("the variable ", name, " has no value; set it, or write ${",
                 name, ":-DEFAULT}, or $$ for a plain $");
  }
  if (!value) unset_->emplace(name);
  expanded_bytes_ += value.value_or("").size();
  if (expanded_bytes_ > kMostExpandedBytes)
    return Error("the job's variables expand to more than the limit of 1 MiB");
  absl::StrAppend(&out, value.value_or(kUnknownValue));
  return absl::OkStatus();
}

absl::StatusOr<std::string> Expander::Expand(absl::string_view pattern) {
  std::string out;
  int open_defaults = 0;
  int unused_defaults = 0;  // The innermost of those, which give no text.
  while (!pattern.empty()) {
    if (open_defaults > 0 && absl::ConsumePrefix(&pattern, "}")) {
      --open_defaults;
      unused_defaults = std::max(unused_defaults - 1, 0);
      continue;
    }
    ASSIGN_OR_RETURN(const Piece piece, TakePiece(pattern));
    open_defaults += piece.opens_default;
    if (unused_defaults > 0) {
      unused_defaults += piece.opens_default;
    } else if (piece.name.empty()) {
      out += piece.character;
    } else if (!piece.opens_default || !Find(piece.name).value_or("").empty()) {
      RETURN_IF_ERROR(Append(piece.name, out));
      unused_defaults = piece.opens_default;
    }
  }
  if (open_defaults == 0) return out;
  return Error("a ${NAME:- lacks its }; quote a default that has spaces");
}

absl::StatusOr<Words> Expander::Expand(const CommandLine& command) {
  if (command.patterns.empty()) return command.words;
  Words out;
  for (size_t i = 0; i < command.words.size(); ++i) {
    const std::string& pattern = command.patterns[i];
    if (IsShellScript(out, command.words[i])) {
      // The shell would run its words, with `&&` and quotes as arguments.
      if (IsOneVariable(pattern)) {
        return Error("a value never becomes a script; to run it as one, write ",
                     "'eval \"", pattern, "\"' in place of ", pattern);
      }
      out.push_back(absl::StrReplaceAll(command.words[i], {{"$$", "$"}}));
    } else if (!IsOneVariable(pattern) || pattern[1] == '{') {
      RETURN_IF_ERROR(Store(Expand(pattern), out.emplace_back()));
    } else if (Find(pattern.substr(1))) {
      ASSIGN_OR_RETURN(const std::string value, Expand(pattern));
      AppendWordsOfValue(value, out);
    }
  }
  if (!out.empty() || tolerates_unset()) return out;
  return Error("its variables give no command; set them");
}

}  // namespace foster
