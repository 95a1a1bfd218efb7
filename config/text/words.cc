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

// `text` follows a `$`. Consumes what belongs to that, and returns the pattern.
std::string TakeDollar(absl::string_view& text, bool in_single_quotes) {
  if (absl::ConsumePrefix(&text, "$")) return "$$";
  if (const absl::string_view name = LeadingName(text); !name.empty()) {
    if (in_single_quotes) return "$$";
    text.remove_prefix(name.size());
    return absl::StrCat("${", name, "}");
  }
  const bool braced = absl::StartsWith(text, "{");
  if (!in_single_quotes)
    return braced || absl::StartsWith(text, "(") ? "$" : "$$";
  if (!braced) return "$$";
  const absl::string_view end =
      text.substr(1 + LeadingName(text.substr(1)).size());
  return absl::StartsWith(end, "}") || absl::StartsWith(end, ":-") ? "$" : "$$";
}

// `line` follows a backslash.
void TakeEscapeOrKeep(absl::string_view& line, Word& word) {
  std::string meaning;
  if (!TakeEscape(line, meaning)) {
    // systemd keeps an unknown escape, such as a regular expression's `\.`.
    meaning = absl::StrCat("\\", line.substr(0, 1));
    line.remove_prefix(meaning.size() - 1);
  }
  word.text += meaning;
  word.pattern += absl::StrReplaceAll(meaning, {{"$", "$$"}});
}

// `line` follows the character. A `$` takes what belongs to it along.
void TakeCharacter(absl::string_view& line, char quote, Word& word) {
  const char* const start = line.data() - 1;
  word.pattern +=
      *start == '$' ? TakeDollar(line, quote == '\'') : std::string(1, *start);
  word.text.append(start, line.data());
  if (quote == 0) word.bare.append(start, line.data());
}

absl::StatusOr<Word> TakeWord(absl::string_view& line) {
  Word word;
  char quote = 0;
  while (!line.empty() &&
         (quote != 0 || !absl::StrContains(kSpaces, line[0]))) {
    const char next = line[0];
    line.remove_prefix(1);
    const bool is_quote = next == '"' || next == '\'';
    if (quote == 0 && (is_quote || next == '\\')) word.bare += '"';
    if (next == '\\') {
      TakeEscapeOrKeep(line, word);
    } else if (is_quote && (quote == 0 || quote == next)) {
      quote = quote == 0 ? next : '\0';
    } else {
      TakeCharacter(line, quote, word);
    }
  }
  if (quote != 0) {
    return Error("a quote is not closed; add the missing ",
                 absl::string_view(&quote, 1));
  }
  if (absl::StrContains(word.text, '\0'))
    return Error("a word cannot hold a NUL byte");
  if (absl::StartsWith(word.bare, "$") && IsVariableName(word.bare.substr(1)))
    word.pattern = word.bare;
  return word;
}

}  // namespace

absl::StatusOr<std::vector<Word>> ReadWords(absl::string_view line) {
  std::vector<Word> words;
  for (;;) {
    line.remove_prefix(std::min(line.find_first_not_of(kSpaces), line.size()));
    if (line.empty()) return words;
    if (line.substr(0, line.find_first_of(kSpaces)) == "\\;") {
      // systemd's spelling of a `;` that is an argument.
      words.push_back({";", ";", "\""});
      line.remove_prefix(2);
    } else {
      RETURN_IF_ERROR(Store(TakeWord(line), words.emplace_back()));
    }
  }
}

absl::StatusOr<Words> SplitWords(absl::string_view line) {
  ASSIGN_OR_RETURN(std::vector<Word> read, ReadWords(line));
  Words words;
  for (Word& word : read) words.push_back(std::move(word.text));
  return words;
}

std::string PatternInSingleQuotes(absl::string_view text) {
  std::string pattern;
  while (!text.empty()) {
    const char next = text[0];
    text.remove_prefix(1);
    pattern += next == '$' ? TakeDollar(text, true) : std::string(1, next);
  }
  return pattern;
}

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

absl::string_view LeadingName(absl::string_view text) {
  if (text.empty() || absl::ascii_isdigit(text[0])) return text.substr(0, 0);
  size_t size = 0;
  while (size < text.size() &&
         (absl::ascii_isalnum(text[size]) || text[size] == '_')) {
    ++size;
  }
  return text.substr(0, size);
}

bool IsVariableName(absl::string_view name) {
  return !name.empty() && LeadingName(name) == name;
}

}  // namespace foster
