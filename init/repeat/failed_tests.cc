#include "init/repeat/failed_tests.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "config/text/json_reader.h"

namespace foster {
namespace {

constexpr size_t kAbsent = absl::string_view::npos;
constexpr size_t kMostRunningTests = 256;

// All of `text` if it has no `mark`.
absl::string_view UpTo(absl::string_view text, absl::string_view mark) {
  return text.substr(0, text.find(mark));
}

// Drops all up to the end of `mark`. A test's own output can precede the
// runner's on one line.
bool SkipPast(absl::string_view& text, absl::string_view mark) {
  const size_t at = text.find(mark);
  if (at != kAbsent) text.remove_prefix(at + mark.size());
  return at != kAbsent;
}

bool IsGoSubtest(absl::string_view name, absl::string_view parent) {
  return absl::ConsumePrefix(&name, parent) && absl::StartsWith(name, "/");
}

// The test_file.py::test_name[a - b] that `line` starts with, or "".
absl::string_view PytestName(absl::string_view line) {
  const absl::string_view word = UpTo(line, " ");
  if (!absl::StrContains(word, ".py::")) return "";
  return absl::StrContains(word, '[') ? line.substr(0, line.find(']') + 1)
                                      : word;
}

// The full name in "test_a (module.Class.test_a)", or "". Before Python 3.11,
// the part in parentheses ends with the class.
std::string UnittestName(absl::string_view line) {
  const absl::string_view method = UpTo(line, " ");
  line.remove_prefix(method.size());
  if (!absl::ConsumePrefix(&line, " (")) return "";
  const absl::string_view place = UpTo(line, ")");
  if (absl::StrContains(place, ' ')) return "";
  const std::string last = absl::StrCat(".", method);
  return absl::StrCat(absl::StripSuffix(place, last), last);
}

}  // namespace

void FailedTests::Read(absl::string_view line) {
  const absl::string_view text = absl::StripLeadingAsciiWhitespace(line);
  const size_t indent = line.size() - text.size();
  ReadCargo(line);
  if (text.size() < absl::string_view("not ok").size()) return;
  if (absl::StartsWith(line, R"({"Time":)")) return ReadGoEvent(line);
  ReadGo(line);
  ReadGoDump(line);
  ReadGoogleTest(line);
  ReadPytest(line);
  ReadPytestProgress(line);
  ReadPythonDump(text);
  ReadUnittest(line);
  ReadJest(text, indent);
  ReadTap(text, indent);
  ReadNode(text, indent);
}

void FailedTests::BlameRunningTests() {
  blamed_running_ |= !running_.empty() || !running_together_.empty();
  Add(std::exchange(running_, ""));
  // After a panic, the dump tells the culprit from those that ran beside it.
  for (const std::string& name : std::exchange(running_together_, {})) {
    if (!go_dump_named_one_) AddGo(name);
  }
}

// {"Time":"...","Action":"output","Test":"TestName","Output":"a line\n"}
void FailedTests::ReadGoEvent(absl::string_view line) {
  const std::optional<JsonValue> event = ParseJson(line);
  if (!event) return;
  const std::string& action = (*event)["Action"].text;
  const std::string& test = (*event)["Test"].text;
  if (action == "output") {
    const absl::string_view output = UpTo((*event)["Output"].text, "\n");
    ReadGo(output);
    return ReadGoDump(output);
  }
  // Older versions report the end of a subtest only with that of its parent.
  if (absl::StrContains(test, '/')) return;
  if (action == "run" || action == "cont") return NoteRunning(test);
  std::erase(running_together_, test);
}

void FailedTests::NoteRunning(absl::string_view name) {
  if (running_together_.size() < kMostRunningTests &&
      !absl::c_linear_search(running_together_, name))
    running_together_.emplace_back(name);
}

// --- FAIL: TestName/subtest (0.00s)
void FailedTests::ReadGo(absl::string_view line) {
  if (SkipPast(line, "--- FAIL: ")) AddGo(UpTo(UpTo(line, " "), "\\n"));
}

// A test that hangs or crashes shows only in a dump of goroutines: its function
// is the one that testing.tRunner called.
void FailedTests::ReadGoDump(absl::string_view line) {
  if (absl::StartsWith(line, "goroutine ")) {
    go_frame_.clear();
    go_test_is_queued_ = false;
  } else if (absl::StartsWith(line, "testing.(*T).Parallel(")) {
    go_test_is_queued_ = true;
  } else if (absl::StartsWith(line, "testing.tRunner(")) {
    if (go_test_is_queued_ || go_frame_.empty()) return;
    go_dump_named_one_ = true;
    AddGo(go_frame_);
  } else if (absl::EndsWith(line, ")") && SkipPast(line, ".Test")) {
    go_frame_ = absl::StrCat("Test", UpTo(UpTo(line, "("), "."));
  }
}

// [  FAILED  ] Suite.Name, where GetParam() = 1 (0 ms)
void FailedTests::ReadGoogleTest(absl::string_view line) {
  if (SkipPast(line, "[ RUN      ] ")) {
    Add(running_);  // Its program has crashed, and this is the next one.
    running_ = std::string(line.substr(0, kLongestName));
  } else if (SkipPast(line, "[       OK ] ") ||
             SkipPast(line, "[  SKIPPED ] ")) {
    running_.clear();
  } else if (SkipPast(line, "[  FAILED  ] ")) {
    running_.clear();
    const absl::string_view name = UpTo(UpTo(line, " "), ",");
    if (absl::StrContains(name, '.')) Add(name);
  }
}

// FAILED test_file.py::test_name[a - b] - assert 1 == 2
void FailedTests::ReadPytest(absl::string_view line) {
  if (!absl::ConsumePrefix(&line, "FAILED ") &&
      !absl::ConsumePrefix(&line, "ERROR ")) {
    return;
  }
  const absl::string_view word = UpTo(line, " ");
  if (!absl::StrContains(word, ".py::") && !absl::EndsWith(word, ".py")) return;
  const size_t parameters_end =
      absl::StrContains(word, '[') ? line.find(']') : 0;
  Add(line.substr(0, line.find(" - ", parameters_end)));
}

// With -v, pytest prints a test's name as it begins, and later its result.
void FailedTests::ReadPytestProgress(absl::string_view line) {
  // The last two begin and end the summary of warnings, which has names too.
  constexpr absl::string_view kEnds[] = {"PASSED", "FAILED",  "SKIPPED",
                                         "XFAIL",  "XPASS",   "ERROR",
                                         "=====",  "-- Docs:"};
  if (absl::StartsWith(line, "scheduling tests via ")) is_xdist_ = true;
  if (absl::StartsWith(line, "=====")) is_xdist_ = false;
  // pytest-xdist runs several, and ends one with "[gw0] [ 50%] PASSED name".
  if (absl::StartsWith(line, "[gw") && SkipPast(line, "%] ") &&
      SkipPast(line, " ")) {
    std::erase(running_together_, PytestName(line));
    return running_.clear();
  }
  if (const absl::string_view name = PytestName(line); !name.empty()) {
    if (is_xdist_) return NoteRunning(name);
    running_ = std::string(name);
    line = absl::StripLeadingAsciiWhitespace(line.substr(name.size()));
  }
  if (PytestName(running_).empty()) return;
  // With -s, a result follows the test's own output.
  for (const absl::string_view end : kEnds) {
    if (absl::StartsWith(line, end) || absl::EndsWith(line, end))
      running_.clear();
  }
}

// File "/src/test_file.py", line 9 in test_name
// The innermost frame comes first, so the test precedes the runner's own.
void FailedTests::ReadPythonDump(absl::string_view line) {
  if (!absl::ConsumePrefix(&line, "File \"")) return;
  const absl::string_view path = UpTo(line, "\"");
  if (!SkipPast(line, "\", line ") || absl::StrContains(line, ',') ||
      !SkipPast(line, " in "))
    return;
  // A name from pytest -v is better, since it has the class and the parameters.
  if ((line == "pytest_pyfunc_call" || line == "_callTestMethod") &&
      !blamed_running_ && running_.empty() && running_together_.empty()) {
    Add(python_frame_);
  }
  if (absl::StartsWith(line, "test"))
    python_frame_ = absl::StrCat(path.substr(path.rfind('/') + 1), "::", line);
}

// ======================================================================
// FAIL: test_name (module.Class.test_name)
void FailedTests::ReadUnittest(absl::string_view line) {
  const bool is_heading =
      std::exchange(after_unittest_rule_, absl::EndsWith(line, "======"));
  if (is_heading && (absl::ConsumePrefix(&line, "FAIL: ") ||
                     absl::ConsumePrefix(&line, "ERROR: ") ||
                     absl::ConsumePrefix(&line, "UNEXPECTED SUCCESS: "))) {
    Add(UnittestName(line));
  }
}

// FAIL ./file.test.js
//   ● suite › name
void FailedTests::ReadJest(absl::string_view text, size_t indent) {
  if (absl::StartsWith(text, "FAIL ")) in_failed_jest_file_ = true;
  if (absl::StartsWith(text, "PASS ") || absl::StartsWith(text, "Test Suites:"))
    in_failed_jest_file_ = false;
  if (in_failed_jest_file_ && indent == 2 && absl::ConsumePrefix(&text, "● ") &&
      text != "Console") {
    Add(text);
  }
}

// not ok 2 - name # TODO reason
void FailedTests::ReadTap(absl::string_view text, size_t indent) {
  if (!absl::ConsumePrefix(&text, "not ok ")) return;
  absl::string_view directive = text;
  if (SkipPast(directive, " # ") &&
      (absl::StartsWithIgnoreCase(directive, "todo") ||
       absl::StartsWithIgnoreCase(directive, "skip"))) {
    return;
  }
  text = UpTo(text, " # ");
  // A test with no description is known by its number.
  if (!text.empty() && absl::ascii_isdigit(text[0])) SkipPast(text, " ");
  AddNested(absl::StripPrefix(text, "- "), indent);
}

// ✖ name (1.25ms)
void FailedTests::ReadNode(absl::string_view text, size_t indent) {
  // The summary names them again, without their suites.
  if (text == "✖ failing tests:") in_node_summary_ = true;
  if (!in_node_summary_ && absl::ConsumePrefix(&text, "✖ ") &&
      absl::EndsWith(text, "ms)")) {
    AddNested(text.substr(0, text.rfind(" (")), indent);
  }
}

// failures:
//     module::name
void FailedTests::ReadCargo(absl::string_view line) {
  if (in_cargo_list_ && absl::ConsumePrefix(&line, "    ")) return Add(line);
  in_cargo_list_ = line == "failures:";
}

// A subtest says more than its parent, which fails with it.
void FailedTests::AddGo(absl::string_view name) {
  for (const Failure& other : failures_) {
    if (IsGoSubtest(other.name, name)) return;
  }
  std::erase_if(failures_, [name](const Failure& other) {
    return IsGoSubtest(name, other.name);
  });
  Add(name);
}

// A suite's result follows those of its tests, and is less indented.
void FailedTests::AddNested(absl::string_view name, size_t indent) {
  std::vector<Failure> before = std::exchange(failures_, {});
  bool is_suite = false;
  for (Failure& failure : before) {
    if (failure.indent > indent) {
      failure = {absl::StrCat(name, " > ", failure.name), indent};
      is_suite = true;
    }
    Add(failure.name, failure.indent);
  }
  if (!is_suite) Add(name, indent);
}

void FailedTests::Add(absl::string_view name, size_t indent) {
  // The end of a long name is the part that tells it from the others.
  name.remove_prefix(name.size() - std::min(name.size(), kLongestName));
  if (name.empty()) return;
  auto place = failures_.begin();
  for (auto other = failures_.begin(); other != failures_.end(); ++other) {
    if (other->name == name && other->indent == indent) return;
    if (other->name < name) place = other + 1;
  }
  failures_.insert(place, {std::string(name), indent});
  if (failures_.size() > kMostNames) failures_.pop_back();
}

std::vector<std::string> FailedTests::Names() const {
  std::vector<std::string> names;
  for (const Failure& failure : failures_) {
    if (names.empty() || names.back() != failure.name)
      names.push_back(failure.name);
  }
  return names;
}

}  // namespace foster
