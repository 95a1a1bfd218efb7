#include "config/values/command_line.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "config/text/printable.h"
#include "config/text/status.h"

namespace foster {
namespace {

bool IsAssignment(absl::string_view text) {
  const absl::string_view name = LeadingName(text);
  return !name.empty() && text.substr(name.size(), 1) == "=";
}

// What only a shell could read in the `bare` part of a word, or "". It leaves
// alone `a|b`, `x>=1`, `--map=a>b` and the `&` of a URL.
absl::string_view ShellSyntaxIn(absl::string_view bare) {
  for (const absl::string_view anywhere : {"&&", "||", "$(", "`"}) {
    if (absl::StrContains(bare, anywhere)) return anywhere;
  }
  for (const absl::string_view at_edge : {"|", "&", "<"}) {
    if (absl::StartsWith(bare, at_edge) || absl::EndsWith(bare, at_edge))
      return at_edge;
  }
  if (absl::EndsWith(bare, ";")) return ";";
  if (absl::StartsWith(bare, "~/")) return "~";
  if (absl::StartsWith(bare, "0<")) return "<";
  const size_t arrow = bare.find('>');
  const bool redirects = arrow != absl::string_view::npos &&
                         bare.find('=') > arrow + 1 &&
                         !absl::StrContains(bare, "->");
  return redirects ? ">" : "";
}

absl::string_view ShellSyntaxIn(absl::Span<const Word> words) {
  // Other programs read a pattern themselves, or fail. rm -f does neither.
  const bool removes = words[0].text == "rm" || words[0].text == "/bin/rm";
  for (const Word& word : words) {
    if (removes && absl::StrContains(word.bare, '*')) return "*";
    if (const auto found = ShellSyntaxIn(word.bare); !found.empty())
      return found;
  }
  return "";
}

// `line` has no leading `-`. `start` is what comes before it in the remedy, or
// "" if the line must not be shown.
absl::Status RefuseShellSyntax(absl::string_view line, std::vector<Word> words,
                               absl::string_view start) {
  absl::string_view found = ShellSyntaxIn(words);
  const bool assigns = IsAssignment(words[0].bare);
  if (found.empty() && !assigns) return absl::OkStatus();
  const std::string cause =
      found.empty()
          ? "no shell reads the leading NAME=VALUE; "
          : absl::StrCat("no shell reads '", found,
                         "'; quote it if it is an argument, or else ");
  if (found == ";" && words.back().bare == ";" &&
      absl::StrContains(line, " -exec")) {
    return Error("a bare ; is refused; for find's, write \\;");
  }
  // foster needs no `&` to run the next job, and a shell would end at once.
  std::string& last = words.back().bare;
  if (!absl::EndsWith(last, "&&") &&
      (absl::EndsWith(last, "&") || absl::EndsWith(last, ";"))) {
    if (start.empty()) return Error(cause, "drop it from the end");
    last.pop_back();
    line = absl::StripAsciiWhitespace(line.substr(0, line.size() - 1));
    found = ShellSyntaxIn(words);
  }
  if (start.empty()) {
    return Error(cause, found.empty() ? "put env before it"
                                      : "put the command in sh -c '...'");
  }
  return Error(cause, "write ", start,
               found.empty() ? (assigns ? "env " : "") + Printable(line)
                             : ThroughShell(line));
}

absl::Status CheckProgramWord(const Words& words) {
  const std::string& program = words[0];
  if (program.empty() || program[0] == '-') {
    return Error(
        "a leading - lets the command fail, and the program comes right after "
        "it, as in -/bin/false");
  }
  if (program.find_first_of("@+!:") == 0)
    return Error("of systemd's prefixes foster has only -; remove this one");
  // A path may hold a space, but a bare name or an option after one is no path.
  if (words.size() == 1 && absl::StrContains(program, ' ') &&
      (program.find(' ') < program.find('/') ||
       absl::StrContains(program, " -"))) {
    return Error("the quotes make all of it the program's name; remove them");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Word>> ReadUncommented(absl::string_view line) {
  ASSIGN_OR_RETURN(std::vector<Word> words, ReadWords(line));
  if (absl::c_none_of(words, [](const Word& one) { return one.bare == "#"; }))
    return words;
  return Error("a comment needs a line of its own; quote '#' if it is text");
}

// supervisord's A="1",B="2" and A=1,B=2, but not GODEBUG=a=1,b=2.
bool HasCommaBetweenVariables(absl::string_view bare, bool is_last) {
  const absl::string_view value = bare.substr(bare.find('=') + 1);
  const size_t equals = value.find('=');
  if (absl::EndsWith(value, "\",") || (!is_last && absl::EndsWith(value, ",")))
    return true;
  const size_t comma = value.substr(0, equals).rfind(',');
  if (comma == absl::string_view::npos) return false;
  const absl::string_view next = value.substr(comma + 1);
  return IsAssignment(next) &&
         (absl::EndsWith(value.substr(0, comma), "\"") ||
          absl::c_none_of(LeadingName(next), absl::ascii_islower));
}

}  // namespace

std::string ThroughShell(absl::string_view script) {
  const bool needs_bash = absl::c_any_of(
      Words{"&>", "|&", "<<<", "<(", ">(", "source "},
      [script](const auto& own) { return absl::StrContains(script, own); });
  return absl::StrCat(
      needs_bash ? "bash" : "sh", " -c '",
      Printable(absl::StrReplaceAll(
          script, {{"\\", "\\\\"}, {"'", "\\'"}, {"$$", "$$$$"}})),
      "'");
}

absl::StatusOr<CommandLine> ParseCommandLine(absl::string_view line,
                                             absl::string_view key) {
  line = absl::StripAsciiWhitespace(line);
  ASSIGN_OR_RETURN(std::vector<Word> words, ReadUncommented(line));
  CommandLine command;
  if (words.empty()) return command;
  command.may_fail = absl::StartsWith(words[0].text, "-");
  if (command.may_fail) {
    words[0].text.erase(0, 1);
    words[0].pattern.erase(0, 1);
  }
  const bool bare_dash = absl::ConsumePrefix(&line, "-");
  if (bare_dash) words[0].bare.erase(0, 1);
  RETURN_IF_ERROR(RefuseShellSyntax(
      line, words,
      key.empty() ? "" : absl::StrCat(key, bare_dash ? "=-" : "=")));
  for (Word& word : words) {
    command.words.push_back(std::move(word.text));
    command.patterns.push_back(std::move(word.pattern));
  }
  RETURN_IF_ERROR(CheckProgramWord(command.words));
  return command;
}

absl::StatusOr<std::vector<Word>> ParseVariables(absl::string_view line) {
  ASSIGN_OR_RETURN(std::vector<Word> words, ReadUncommented(line));
  for (const Word& word : words) {
    if (HasCommaBetweenVariables(word.bare, &word == &words.back())) {
      return Error(
          "it takes spaces between its variables, not commas, as in A=\"1\" "
          "B=\"2\"; a value with such a comma needs quotes around all of it");
    }
  }
  return words;
}

}  // namespace foster
