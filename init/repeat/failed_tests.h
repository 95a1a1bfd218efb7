// Finds the names of the failed tests in the output of go test, GoogleTest,
// pytest, unittest, jest, node --test or any TAP producer, and cargo test.
// Pure.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace foster {

class FailedTests {
 public:
  static constexpr size_t kMostNames = 32;
  static constexpr size_t kLongestName = 200;

  // `line` has no line end and no colours.
  void Read(absl::string_view line);

  // Counts the tests that have begun, and have not ended, as failed.
  void BlameRunningTests();

  // The first in alphabetical order.
  std::vector<std::string> Names() const;

 private:
  struct Failure {
    std::string name;
    size_t indent;
  };

  void ReadGoEvent(absl::string_view line);
  void ReadGo(absl::string_view line);
  void ReadGoDump(absl::string_view line);
  void ReadGoogleTest(absl::string_view line);
  void ReadPytest(absl::string_view line);
  void ReadPytestProgress(absl::string_view line);
  void ReadPythonDump(absl::string_view line);
  void ReadUnittest(absl::string_view line);
  void ReadJest(absl::string_view text, size_t indent);
  void ReadTap(absl::string_view text, size_t indent);
  void ReadNode(absl::string_view text, size_t indent);
  void ReadCargo(absl::string_view line);
  void NoteRunning(absl::string_view name);
  void AddGo(absl::string_view name);
  void AddNested(absl::string_view name, size_t indent);
  void Add(absl::string_view name, size_t indent = 0);

  std::vector<Failure> failures_;  // In alphabetical order.
  std::string running_;  // For the runners that take one test at a time.
  std::vector<std::string> running_together_;  // For go test and pytest-xdist.
  bool is_xdist_ = false;
  bool blamed_running_ = false;
  std::string python_frame_;  // The last one that a dump has shown.
  std::string go_frame_;      // The test that this goroutine's stack has shown.
  bool go_test_is_queued_ = false;
  bool go_dump_named_one_ = false;
  bool after_unittest_rule_ = false;
  bool in_failed_jest_file_ = false;
  bool in_cargo_list_ = false;
  bool in_node_summary_ = false;
};

}  // namespace foster
