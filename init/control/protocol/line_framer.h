// Cuts the FIFO's bytes into request lines, in bounded memory. Pure.
#pragma once

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace foster {

class LineFramer {
 public:
  // If `flaw` is not OK, `line` is a fragment, good only for its reply name.
  using Sink =
      std::function<void(absl::string_view line, const absl::Status& flaw)>;

  explicit LineFramer(Sink sink) : sink_(std::move(sink)) {}

  // Returns whether the time that an unended line has starts afresh.
  bool Feed(absl::string_view bytes);

  bool mid_line() const { return skipping_ || !line_.empty(); }

  // Gives up on the line that was left unended.
  void Expire();

 private:
  void EndLine(const absl::Status& flaw);

  Sink sink_;
  std::string line_;
  bool skipping_ = false;  // The rest of a line that was too long.
};

}  // namespace foster
