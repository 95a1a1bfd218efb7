#include "config/sources/env_file.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "config/sources/file_lines.h"
#include "config/text/status.h"

namespace foster {
namespace {

// Takes what comes before the first of `stops`, or all.
absl::string_view TakeUntil(absl::string_view& text, absl::string_view stops) {
  const absl::string_view taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

bool SkipBlanks(absl::string_view& text) {
  const size_t blanks = std::min(text.find_first_not_of(" \t"), text.size());
  text.remove_prefix(blanks);
  return blanks > 0;
}

// `text` follows a `"`. It is left at the closing one, if there is one.
void TakeDoubleQuoted(absl::string_view& text, std::string& value) {
  constexpr absl::string_view kEscapes = "nrt\"\\$`";
  constexpr absl::string_view kMeanings = "\n\r\t\"\\$`";
  for (;;) {
    absl::StrAppend(&value, TakeUntil(text, "\"\\"));
    if (!absl::ConsumePrefix(&text, "\\")) return;
    const size_t known = text.substr(0, 1).find_first_of(kEscapes);
    value += known == 0 ? kMeanings[kEscapes.find(text[0])] : '\\';
    if (known == 0) text.remove_prefix(1);
  }
}

// Quoted parts may follow each other, since shells write it's as 'it'\''s'.
absl::StatusOr<std::string> TakeQuotedValue(absl::string_view& text) {
  std::string value;
  for (;;) {
    if (absl::ConsumePrefix(&text, "\\'")) {
      value += '\'';
    } else if (absl::ConsumePrefix(&text, "'")) {
      absl::StrAppend(&value, TakeUntil(text, "'"));
      if (!absl::ConsumePrefix(&text, "'")) return Error("a ' is not closed");
    } else if (absl::ConsumePrefix(&text, "\"")) {
      TakeDoubleQuoted(text, value);
      if (!absl::ConsumePrefix(&text, "\"")) return Error("a \" is not closed");
    } else {
      break;
    }
  }
  SkipBlanks(text);
  const absl::string_view rest = TakeUntil(text, "\n");
  if (rest.empty() || rest[0] == '#') return value;
  return Error("text follows the closing quote; quote all of the value");
}

absl::StatusOr<std::string> TakeValue(absl::string_view& text) {
  const bool spaced = SkipBlanks(text);
  if (text.substr(0, 1).find_first_of("\"'") == 0) return TakeQuotedValue(text);
  const absl::string_view line = TakeUntil(text, "\n");
  if (HasCurlyQuote(line.substr(0, 3)))
    return Error("the value is in curly quotes; type plain ones");
  if (spaced && absl::StartsWith(line, "#")) return "";
  return std::string(absl::StripTrailingAsciiWhitespace(
      line.substr(0, std::min(line.find(" #"), line.find("\t#")))));
}

absl::Status TakeEntry(absl::string_view& text, Words& entries) {
  if (absl::ConsumePrefix(&text, "export ") ||
      absl::ConsumePrefix(&text, "export\t")) {
    SkipBlanks(text);
  }
  const absl::string_view name = TakeUntil(text, "= \t\n");
  SkipBlanks(text);
  // Some servers read names such as discovery.type.
  if (!IsVariableName(absl::StrReplaceAll(name, {{".", "0"}, {"-", "0"}})) ||
      !absl::ConsumePrefix(&text, "=")) {
    return Error("this line is not NAME=VALUE; quote a value of several lines");
  }
  ASSIGN_OR_RETURN(const std::string value, TakeValue(text));
  if (absl::StrContains(value, '\0')) return Error("the value has a NUL byte");
  entries.push_back(absl::StrCat(name, "=", value));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Words> ParseEnvFile(absl::string_view file_name,
                                   absl::string_view text) {
  RETURN_IF_ERROR(CheckTextFile(file_name, text));
  const std::string clean =
      absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  Words entries;
  for (text = clean; !text.empty(); absl::ConsumePrefix(&text, "\n")) {
    const char* const start = text.data();
    absl::ConsumePrefix(&text, kByteOrderMark);
    SkipBlanks(text);
    if (text.empty() || absl::StrContains("#;\n", text[0])) {
      TakeUntil(text, "\n");
    } else if (const auto status = TakeEntry(text, entries); !status.ok()) {
      return Error(file_name, ":", 1 + std::count(clean.data(), start, '\n'),
                   ": ", status.message());
    }
  }
  return entries;
}

}  // namespace foster
