// Sums a run's output up in one line, which is the same for runs that failed in
// the same way. It reads all of the output, in bounded memory. Pure.
#pragma once

#include <string>

#include "init/repeat/failed_tests.h"

namespace foster {

class MessageFinder {
 public:
  // The rest of a longer line is not read.
  static constexpr size_t kLongestLine = 1024;

  void Add(absl::string_view bytes);
  // Blames the tests that are running. Later output can name more tests, but
  // cannot become the last line.
  void NoteHang();

  // The names of the failed tests, or else the last line with `directory`,
  // numbers and addresses masked. It is printable, and "" without output.
  std::string Finish(absl::string_view directory);

 private:
  void EndLine();

  FailedTests tests_;
  std::string line_;
  std::string last_line_;
  bool keeps_last_line_ = false;
};

}  // namespace foster
