// Sums a run's output up in messages, which are the same for runs that failed
// in the same way. It reads all of the output, in bounded memory. Pure.
#pragma once

#include <string>

#include "init/repeat/failed_tests.h"
#include "init/repeat/record.h"

namespace foster {

class MessageFinder {
 public:
  // The rest of a longer line is not read.
  static constexpr size_t kLongestLine = 1024;

  void Add(absl::string_view bytes);
  // Blames the tests that are running. Later output can name more tests, but
  // cannot become the last line.
  void NoteHang();

  // The failed tests, or else the last line with `directory`, numbers and
  // addresses masked. Their lines are taken from `output`. All is printable.
  std::vector<Symptom> Finish(absl::string_view directory,
                              absl::string_view output);

  // Not empty if a runner has told of a cached result.
  absl::string_view cache_remedy() const { return cache_remedy_; }

 private:
  void EndLine();

  FailedTests tests_;
  std::string line_;
  std::string last_line_;
  absl::string_view cache_remedy_;
  bool keeps_last_line_ = false;
};

}  // namespace foster
