#include "init/repeat/message_finder.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "config/text/json_reader.h"
#include "config/text/printable.h"
#include "init/repeat/result_caches.h"

namespace foster {
namespace {

// Leaves what a terminal would show. ESC [ ... letter sets a colour or moves
// the cursor, and a carriage return begins the line anew.
void KeepWhatShows(std::string& line) {
  for (size_t at = 0; (at = line.find("\x1b[", at)) != std::string::npos;) {
    size_t last = at + 2;
    while (last < line.size() && line[last] < '@') ++last;
    line.erase(at, last + 1 - at);
  }
  absl::StripTrailingAsciiWhitespace(&line);
  line.erase(0, line.rfind('\r') + 1);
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

// Whether `line` holds one of `marks`, which are joined by bars.
bool HasAnyOf(absl::string_view line, absl::string_view marks) {
  for (const absl::string_view mark : absl::StrSplit(marks, '|')) {
    if (absl::StrContains(line, mark)) return true;
  }
  return false;
}

bool HasWord(absl::string_view line, absl::string_view word) {
  const size_t at = line.find(word);
  const size_t end = at + word.size();
  return at != absl::string_view::npos &&
         (end == line.size() ||
          !(absl::ascii_isalnum(line[end]) || line[end] == '_'));
}

// Such as queue_test.go:12, or Python's "test_queue.py", line 12.
bool HasFileAndLine(absl::string_view line) {
  for (size_t at = 2; at + 1 < line.size(); ++at) {
    if (line[at] == ':' && absl::ascii_isalpha(line[at - 1]) &&
        absl::ascii_isdigit(line[at + 1]))
      return true;
  }
  return absl::StrContains(line, "\", line ");
}

// Each line begins with a line feed, so that a mark can ask for its start.
Words ShownLines(absl::string_view output) {
  Words lines;
  for (const absl::string_view raw : absl::StrSplit(output, '\n')) {
    std::string line(raw.substr(0, MessageFinder::kLongestLine));
    if (absl::StartsWith(line, R"({"Time":)"))
      line = ParseJson(line).value_or(JsonValue())["Output"].text;
    KeepWhatShows(line);
    absl::StripLeadingAsciiWhitespace(&line);
    // The frames of a runner or a runtime say nothing of the test.
    if (!line.empty() &&
        !HasAnyOf(line,
                  "node:|node_modules/|-packages/|/src/testing/|/src/runtime/"))
      lines.push_back("\n" + line);
  }
  return lines;
}

// Every runner prints a test's name, then what went wrong, and then a heading
// for something else. The parts that hold a file and a line are the ones
// wanted.
std::string LinesOfTest(absl::string_view test, const Words& lines) {
  constexpr absl::string_view kHeadings =
      "\n=== |\n--- |\n---- |\n====|\n____|\n[ RUN|\n[  FAILED|\nFAIL|\nok |"
      "\nnot ok |\n# |\n● |\n✖ |\n✔ |\nfailures:|\nTest Suites:|\ntest at |"
      "\nRan |\ncreated by |\nThread 0x|- Captured |\nSIGQUIT|\nFatal Python";
  constexpr size_t kAtEachEnd = 8;
  for (const absl::string_view mark : {"::", " > ", " › "}) {
    if (const size_t at = test.rfind(mark); at != absl::string_view::npos)
      test.remove_prefix(at + mark.size());
  }
  std::vector<absl::string_view> found;
  for (auto first = lines.begin(); first != lines.end();) {
    auto end = first + 1;
    // jest quotes the source around a failure, and node tells of each twice.
    if (HasWord(*first, test) && !absl::StrContains(*first, " | ") &&
        (found.empty() || found[0] != *first)) {
      while (end != lines.end() && !HasAnyOf(*end, kHeadings)) ++end;
      if (std::any_of(first, end, HasFileAndLine))
        found.insert(found.end(), first, end);
    }
    first = end;
  }
  if (found.size() > 2 * kAtEachEnd + 1)
    *found.erase(found.begin() + kAtEachEnd, found.end() - kAtEachEnd - 1) =
        "\n...";
  std::string text;
  for (const absl::string_view line : found)
    absl::StrAppend(&text, Printable(line.substr(1, 200)), "\n");
  return text;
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
  // The test that passed last is not the one that hangs.
  if (HasAnyOf(absl::StrCat("\n", last_line_),
               "PASS|SKIP|XFAIL| OK ]|\nok |... ok|✔|✓"))
    last_line_ = "(the output names no running test)";
  keeps_last_line_ = true;
}

void MessageFinder::EndLine() {
  KeepWhatShows(line_);
  if (cache_remedy_.empty()) cache_remedy_ = RemedyForCachedResult(line_);
  tests_.Read(line_);
  if (!line_.empty() && !keeps_last_line_) last_line_.swap(line_);
  line_.clear();
}

std::vector<Symptom> MessageFinder::Finish(absl::string_view directory,
                                           absl::string_view output) {
  EndLine();
  tests_.BlameRunningTests();
  const auto without_directory = [directory](absl::string_view text) {
    return absl::StrReplaceAll(absl::StripLeadingAsciiWhitespace(text),
                               {{directory, "$TMPDIR"}});
  };
  const Words names = tests_.Names();
  if (names.empty()) {
    return {{Printable(MaskNumbers(without_directory(last_line_))
                           .substr(0, FailedTests::kLongestName))}};
  }
  const Words lines = ShownLines(output);
  std::vector<Symptom> symptoms;
  for (const std::string& name : names)
    symptoms.push_back(
        {Printable(without_directory(name)), LinesOfTest(name, lines)});
  return symptoms;
}

}  // namespace foster
