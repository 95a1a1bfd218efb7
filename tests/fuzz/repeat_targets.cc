// What `foster repeat` makes of a run's output.
#include "init/repeat/message_finder.h"
#include "tests/fuzz/targets.h"

namespace foster {
namespace {

// The message is one bounded line of text, however the output was cut up.
void FuzzRunOutput(absl::string_view input) {
  MessageFinder whole;
  whole.Add(input);
  const std::string message = whole.Finish("/tmp/run");
  for (const unsigned char byte : message) Require(byte >= ' ' && byte != 0x7f);
  constexpr size_t kLongestEscape = 6;
  Require(message.size() <= (FailedTests::kMostNames + 2) *
                                FailedTests::kLongestName * kLongestEscape);

  MessageFinder in_pieces;
  const size_t piece = 1 + input.size() % 7;
  for (size_t at = 0; at < input.size(); at += piece)
    in_pieces.Add(input.substr(at, piece));
  Require(in_pieces.Finish("/tmp/run") == message);
}

const AddFuzzTargets kRepeatTargets = {{"run-output", FuzzRunOutput}};

}  // namespace
}  // namespace foster
