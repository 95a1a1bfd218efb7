// What a run printed: its start and its end, in bounded memory. Pure.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace foster {

class RunOutput {
 public:
  static constexpr size_t kKeptAtEachEnd = 256 << 10;

  // `wanted` is the text of --after-output; it may be empty.
  explicit RunOutput(std::string wanted) : wanted_(std::move(wanted)) {}

  void Add(absl::string_view bytes);

  bool saw_wanted() const { return wanted_.empty(); }

  // With a note in place of what was left out.
  std::string Text() const;
  // The last few lines, made printable.
  std::string LastLines() const;

 private:
  std::string wanted_;  // Cleared once it is seen.
  std::string window_;  // Enough of the past for a match across two reads.
  std::string head_;
  std::string tail_;
  size_t left_out_ = 0;
};

}  // namespace foster
