// What `foster repeat` makes of a run's output.
#include "init/repeat/message_finder.h"
#include "tests/fuzz/targets.h"

namespace foster {
namespace {

std::string Joined(const std::vector<Symptom>& symptoms) {
  Require(!symptoms.empty() && symptoms.size() <= FailedTests::kMostNames);
  std::string text;
  for (const auto& [message, lines] : symptoms) {
    constexpr size_t kLongestEscape = 6;
    Require(message.size() <= FailedTests::kLongestName * kLongestEscape);
    Require(message.find('\n') == std::string::npos && lines.size() < 32 << 10);
    text.append(message).append("\n").append(lines);
  }
  return text;
}

// The symptoms are bounded text, however the output was cut up.
void FuzzRunOutput(absl::string_view input) {
  MessageFinder whole;
  whole.Add(input);
  const std::string text = Joined(whole.Finish("/tmp/run", input));
  for (const unsigned char byte : text)
    Require(byte == '\n' || (byte >= ' ' && byte != 0x7f));

  MessageFinder in_pieces;
  const size_t piece = 1 + input.size() % 7;
  for (size_t at = 0; at < input.size(); at += piece)
    in_pieces.Add(input.substr(at, piece));
  Require(Joined(in_pieces.Finish("/tmp/run", input)) == text);
}

const AddFuzzTargets kRepeatTargets = {{"run-output", FuzzRunOutput}};

}  // namespace
}  // namespace foster
