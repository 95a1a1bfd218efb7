#include "config/sources/file_lines.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "config/text/printable.h"
#include "config/text/status.h"

namespace foster {
namespace {

// Takes one line, ended by LF, CRLF or CR.
absl::string_view TakeLine(absl::string_view& text) {
  const absl::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  absl::ConsumePrefix(&text, "\r");
  absl::ConsumePrefix(&text, "\n");
  // Files that were joined with cat have a BOM in the middle too.
  return absl::StripAsciiWhitespace(absl::StripPrefix(line, kByteOrderMark));
}

// What would make `line` mean something other than it shows, if anything.
absl::string_view Flaw(absl::string_view line) {
  if (!IsUtf8(line)) return "this line is not UTF-8; save the file as UTF-8";
  if (HasCurlyQuote(line.substr(0, line.find_first_of("\"'"))))
    return "this line has curly quotes; type plain ones";
  std::string spaced(line);
  std::replace(spaced.begin(), spaced.end(), '\t', ' ');
  if (Printable(spaced) != spaced) {
    return "this line has an invisible character, such as a no-break space; "
           "remove it, or write it as an escape";
  }
  return "";
}

bool EndsInBackslash(absl::string_view line) {
  return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
}

}  // namespace

absl::Status CheckTextFile(absl::string_view file_name,
                           absl::string_view text) {
  if (text.size() > kLargestConfigFile)
    return Error(file_name, ": it is larger than the limit of 1 MiB");
  if (absl::StartsWith(text, "\xff\xfe") ||
      absl::StartsWith(text, "\xfe\xff") ||
      absl::StrContains(text.substr(0, 2), '\0')) {
    return Error(file_name, ":1: the file is UTF-16; save it as UTF-8");
  }
  return absl::OkStatus();
}

bool HasCurlyQuote(absl::string_view text) {
  return absl::StrContains(text, "\u201c") ||
         absl::StrContains(text, "\u201d") || absl::StrContains(text, "\u2018");
}

absl::StatusOr<std::vector<FileLine>> LogicalLines(absl::string_view file_name,
                                                   absl::string_view text) {
  RETURN_IF_ERROR(CheckTextFile(file_name, text));
  std::vector<FileLine> lines;
  bool continued = false;
  for (int number = 1; !text.empty(); ++number) {
    const absl::string_view line = TakeLine(text);
    if (absl::StartsWith(line, "#") || absl::StartsWith(line, ";")) continue;
    if (!continued) lines.push_back({number, ""});
    if (const absl::string_view flaw = Flaw(line); !flaw.empty()) {
      lines.back().number = number;
      lines.back().flaw = flaw;
    }
    std::string& joined = lines.back().text;
    absl::StrAppend(&joined, line);
    continued = EndsInBackslash(line);
    if (continued) joined.back() = ' ';
  }
  for (FileLine& line : lines) absl::StripAsciiWhitespace(&line.text);
  std::erase_if(lines, [](const FileLine& line) { return line.text.empty(); });
  return lines;
}

}  // namespace foster
