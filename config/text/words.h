// Splits a line into words as systemd does for ExecStart: quotes, C escapes
// and variables, but no shell.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace foster {

using Words = std::vector<std::string>;

absl::StatusOr<Words> SplitWords(absl::string_view line);

// As SplitWords, but refuses a bare `;` or `#`: the writer meant a second
// command or a comment, and would silently get an argument.
absl::StatusOr<Words> SplitCommand(absl::string_view line);

// The first word of `line` that a shell would take for an operator or a
// redirection, or "". A word with quotes around it is neither.
absl::string_view FindShellOperator(absl::string_view line);

// A spelling of `word` that SplitWords reads back as it.
std::string QuoteWord(absl::string_view word);

std::string QuoteWords(const Words& words);

// Resolves the C escapes in `text`. An unknown one is an error.
absl::StatusOr<std::string> Unescape(absl::string_view text);

// `$NAME` as a whole word becomes the words of the value, `${NAME}` becomes
// the value within its word, and `$$` becomes `$`.
Words ExpandVariables(
    const Words& words,
    absl::FunctionRef<absl::string_view(absl::string_view name)> lookup);

bool IsVariableName(absl::string_view name);

}  // namespace foster
