// Splits a line into words as systemd does for ExecStart: quotes and C
// escapes, but no shell.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace foster {

using Words = std::vector<std::string>;

struct Word {
  std::string text;
  // What the Expander reads: `text`, with `$$` for each `$` that quotes or an
  // escape protect, and with `${NAME}` for each `$NAME` but a bare whole word.
  std::string pattern;
  // The word as written, with one `"` for each quoted part or escape.
  std::string bare;
};

absl::StatusOr<std::vector<Word>> ReadWords(absl::string_view line);
absl::StatusOr<Words> SplitWords(absl::string_view line);

// Word::pattern for `text` in single quotes, where no escape is read.
std::string PatternInSingleQuotes(absl::string_view text);

// A spelling of `word` that SplitWords reads back as it.
std::string QuoteWord(absl::string_view word);

std::string QuoteWords(const Words& words);

// Resolves the C escapes in `text`. An unknown one is an error.
absl::StatusOr<std::string> Unescape(absl::string_view text);

// Splits a variable's value as systemd does. There are no C escapes: a
// backslash only keeps the next character from ending a word or a quote. An
// open quote runs to the end.
void AppendWordsOfValue(absl::string_view value, Words& words);

// The variable's name that `text` starts with, or "".
absl::string_view LeadingName(absl::string_view text);
bool IsVariableName(absl::string_view name);

}  // namespace foster
