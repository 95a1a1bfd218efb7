#include "config/text/words.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "config/text/printable.h"
#include "config/text/status.h"

namespace foster {
namespace {

constexpr absl::string_view kSpaces = " \t\n\r";

// Takes exactly `digits` digits off the front of `text`.
std::optional<uint32_t> TakeNumber(absl::string_view& text, size_t digits,
                                   int base) {
  uint32_t value = 0;
  if (text.size() < digits ||
      std::from_chars(text.data(), text.data() + digits, value, base).ptr !=
          text.data() + digits) {
    return std::nullopt;
  }
  text.remove_prefix(digits);
  return value;
}

bool AppendUtf8(uint32_t code, std::string& out) {
  if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return false;
  const int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr uint32_t kLead[] = {0, 0xc0, 0xe0, 0xf0};
  out += static_cast<char>(kLead[tail] | code >> (6 * tail));
  for (int i = tail - 1; i >= 0; --i) {
    out += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3f));
  }
  return true;
}

// `text` follows a backslash. Consumes and appends the escape if it is one.
bool TakeEscape(absl::string_view& text, std::string& out) {
  constexpr absl::string_view kNames = "abfnrtvs\\\"'";
  constexpr absl::string_view kMeanings = "\a\b\f\n\r\t\v \\\"'";
  if (text.empty()) return false;
  const char kind = text[0];
  absl::string_view rest = text.substr(1);
  if (const size_t named = kNames.find(kind);
      named != absl::string_view::npos) {
    out += kMeanings[named];
  } else if (kind == 'u' || kind == 'U') {
    const auto code = TakeNumber(rest, kind == 'u' ? 4 : 8, 16);
    if (!code || !AppendUtf8(*code, out)) return false;
  } else {
    if (kind != 'x') rest = text;
    const auto byte =
        kind == 'x' ? TakeNumber(rest, 2, 16) : TakeNumber(rest, 3, 8);
    if (!byte || *byte > 0xff) return false;
    out += static_cast<char>(*byte);
  }
  text = rest;
  return true;
}

absl::StatusOr<std::string> TakeWord(absl::string_view& line) {
  std::string word;
  char quote = 0;
  while (!line.empty() &&
         (quote != 0 || !absl::StrContains(kSpaces, line[0]))) {
    const char next = line[0];
    line.remove_prefix(1);
    if (next == '\\') {
      if (TakeEscape(line, word)) continue;
      // systemd keeps an unknown escape, such as a regular expression's `\.`.
      const absl::string_view escaped = line.substr(0, 1);
      absl::StrAppend(&word, "\\", escaped);
      line.remove_prefix(escaped.size());
    } else if (quote != 0 && next == quote) {
      quote = 0;
    } else if (quote == 0 && (next == '"' || next == '\'')) {
      quote = next;
    } else {
      word += next;
    }
  }
  if (quote != 0) {
    return Error("a quote is not closed; add the missing ",
                 absl::string_view(&quote, 1));
  }
  if (absl::StrContains(word, '\0')) {
    return Error("a word cannot hold a NUL byte");
  }
  return word;
}

enum class LineKind { kAnyWords, kCommand };

absl::StatusOr<Words> Split(absl::string_view line, LineKind kind) {
  const bool is_command = kind == LineKind::kCommand;
  Words words;
  for (;;) {
    line.remove_prefix(std::min(line.find_first_not_of(kSpaces), line.size()));
    if (line.empty()) return words;
    const absl::string_view bare = line.substr(0, line.find_first_of(kSpaces));
    if (is_command && bare == ";") {
      return Error(
          "there is no shell to read ';'; use sh -c '...' for two "
          "commands, or \\; for an argument");
    }
    if (is_command && bare == "#") {
      return Error(
          "a comment needs a line of its own; quote '#' if it is an "
          "argument");
    }
    if (bare == "\\;") line.remove_prefix(1);
    RETURN_IF_ERROR(Store(TakeWord(line), words.emplace_back()));
  }
}

// Splits a variable's value as systemd does. There are no C escapes: a
// backslash only keeps the next character from ending a word or a quote. An
// open quote runs to the end.
void AppendWordsOfValue(absl::string_view value, Words& words) {
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < value.size(); ++i) {
    const char next = value[i];
    if (quote == 0 && absl::StrContains(kSpaces, next)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (next == '\\') {
      absl::StrAppend(&words.back(), value.substr(++i, 1));
    } else if (quote != 0 && next == quote) {
      quote = 0;
    } else if (quote == 0 && (next == '"' || next == '\'')) {
      quote = next;
    } else {
      words.back() += next;
    }
  }
}

std::string ExpandWithin(
    absl::string_view word,
    absl::FunctionRef<absl::string_view(absl::string_view)> lookup) {
  std::string out;
  while (!word.empty()) {
    const size_t end = absl::StartsWith(word, "${")
                           ? word.find_first_of("}$", 2)
                           : absl::string_view::npos;
    if (end != absl::string_view::npos && word[end] == '}' &&
        IsVariableName(word.substr(2, end - 2))) {
      absl::StrAppend(&out, lookup(word.substr(2, end - 2)));
      word.remove_prefix(end + 1);
    } else {
      out += word[0];
      word.remove_prefix(absl::StartsWith(word, "$$") ? 2 : 1);
    }
  }
  return out;
}

}  // namespace

absl::StatusOr<Words> SplitWords(absl::string_view line) {
  return Split(line, LineKind::kAnyWords);
}

absl::StatusOr<Words> SplitCommand(absl::string_view line) {
  return Split(line, LineKind::kCommand);
}

absl::string_view FindShellOperator(absl::string_view line) {
  while (!(line = absl::StripLeadingAsciiWhitespace(line)).empty()) {
    const absl::string_view bare = line.substr(0, line.find_first_of(kSpaces));
    if (bare.find_first_of("&|<>") == (absl::ascii_isdigit(bare[0]) ? 1U : 0U))
      return bare;
    if (!TakeWord(line).ok()) break;
  }
  return "";
}

std::string QuoteWord(absl::string_view word) {
  const bool plain = std::all_of(word.begin(), word.end(), [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_-./=:,%+", c);
  });
  if (plain && !word.empty()) return std::string(word);
  return absl::StrCat(
      "\"",
      Printable(absl::StrReplaceAll(word, {{"\\", "\\\\"}, {"\"", "\\\""}})),
      "\"");
}

std::string QuoteWords(const Words& words) {
  return absl::StrJoin(words, " ",
                       [](std::string* out, const std::string& word) {
                         *out += QuoteWord(word);
                       });
}

absl::StatusOr<std::string> Unescape(absl::string_view text) {
  std::string out;
  while (!text.empty()) {
    if (!absl::ConsumePrefix(&text, "\\")) {
      out += text[0];
      text.remove_prefix(1);
    } else if (!TakeEscape(text, out)) {
      return Error("unknown escape \\", Printable(text.substr(0, 1)),
                   R"(; use \n, \r, \t, \\, \xHH or \NNN)");
    }
  }
  return out;
}

Words ExpandVariables(
    const Words& words,
    absl::FunctionRef<absl::string_view(absl::string_view)> lookup) {
  Words out;
  for (const std::string& word : words) {
    absl::string_view name = word;
    if (absl::ConsumePrefix(&name, "$") && IsVariableName(name)) {
      AppendWordsOfValue(lookup(name), out);
    } else {
      out.push_back(ExpandWithin(word, lookup));
    }
  }
  return out;
}

bool IsVariableName(absl::string_view name) {
  return !name.empty() && !absl::ascii_isdigit(name[0]) &&
         std::all_of(name.begin(), name.end(),
                     [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

}  // namespace foster
