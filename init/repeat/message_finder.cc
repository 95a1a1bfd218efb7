#include "init/repeat/message_finder.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "config/text/printable.h"

namespace foster {
namespace {

// Removes each ESC [ ... letter, which sets a colour or moves the cursor.
void RemoveColours(std::string& line) {
  for (size_t at = 0; (at = line.find("\x1b[", at)) != std::string::npos;) {
    size_t last = at + 2;
    while (last < line.size() && line[last] < '@') ++last;
    line.erase(at, last + 1 - at);
  }
}

// Such as 0xc000012345, or a hash.
bool IsHexNumber(absl::string_view word) {
  return absl::ConsumePrefix(&word, "0x") ||
         (absl::c_all_of(word, absl::ascii_isxdigit) &&
          absl::c_any_of(word, absl::ascii_isdigit));
}

// Each number becomes "#", with its decimals or the rest of its IP address.
std::string MaskNumbers(absl::string_view text) {
  std::string masked;
  const auto mask = [&masked] {
    if (absl::EndsWith(masked, "#.")) masked.pop_back();
    if (!absl::EndsWith(masked, "#")) masked += '#';
  };
  while (!text.empty()) {
    const size_t letters =
        absl::c_find_if_not(text, absl::ascii_isalnum) - text.begin();
    const absl::string_view word = text.substr(0, std::max<size_t>(letters, 1));
    text.remove_prefix(word.size());
    if (IsHexNumber(word)) {
      mask();
      continue;
    }
    for (const char letter : word)
      absl::ascii_isdigit(letter) ? mask() : masked.push_back(letter);
  }
  return masked;
}

}  // namespace

void MessageFinder::Add(absl::string_view bytes) {
  while (!bytes.empty()) {
    const size_t length = std::min(bytes.find('\n'), bytes.size());
    line_.append(bytes.data(), std::min(length, kLongestLine - line_.size()));
    if (length == bytes.size()) return;
    EndLine();
    bytes.remove_prefix(length + 1);
  }
}

void MessageFinder::NoteHang() {
  if (!line_.empty()) EndLine();
  tests_.BlameRunningTests();
  keeps_last_line_ = true;
}

void MessageFinder::EndLine() {
  RemoveColours(line_);
  absl::StripTrailingAsciiWhitespace(&line_);
  // A terminal shows only what follows the last carriage return.
  line_.erase(0, line_.rfind('\r') + 1);
  tests_.Read(line_);
  if (!line_.empty() && !keeps_last_line_) last_line_.swap(line_);
  line_.clear();
}

std::string MessageFinder::Finish(absl::string_view directory) {
  EndLine();
  tests_.BlameRunningTests();
  const std::string names = tests_.Names();
  const std::string text = absl::StrReplaceAll(
      names.empty() ? absl::StripLeadingAsciiWhitespace(last_line_)
                    : absl::string_view(names),
      {{directory, "$TMPDIR"}});
  return Printable(names.empty()
                       ? MaskNumbers(text).substr(0, FailedTests::kLongestName)
                       : text);
}

}  // namespace foster
