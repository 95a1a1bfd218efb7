#include "init/repeat/draws.h"

#include <algorithm>
#include <cmath>

namespace foster {
namespace {

constexpr double kShortestMs = 0.1;
constexpr double kLongestMs = 100;

// SplitMix64's finaliser. The standard distributions differ between libraries.
uint64_t Scramble(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

uint64_t DrawForRun(const RepeatSettings& repeat, int64_t run) {
  return Scramble(Scramble(repeat.seed.value_or(0)) + run);
}

// Raises the range's ratio to the power of `bits`, read as a binary fraction.
// Unlike pow, square roots round alike everywhere and link no tables.
absl::Duration LogUniform(double longest_ms, uint16_t bits) {
  double root = longest_ms / kShortestMs;
  double milliseconds = kShortestMs;
  for (; bits != 0; bits <<= 1) {
    root = std::sqrt(root);
    if ((bits & 0x8000) != 0) milliseconds *= root;
  }
  return absl::Microseconds(static_cast<int64_t>(milliseconds * 1000));
}

}  // namespace

absl::Duration DrawDelay(const RepeatSettings& repeat, int64_t run) {
  const uint64_t span =
      absl::ToInt64Microseconds(repeat.delay_most - repeat.delay_least);
  return repeat.delay_least + absl::Microseconds(static_cast<int64_t>(
                                  DrawForRun(repeat, run) % (span + 1)));
}

PauseDraw DrawPause(const RepeatSettings& repeat, int64_t run, int64_t index) {
  const uint64_t bits = Scramble(DrawForRun(repeat, run) + index);
  // The first pauses come close together, so that a run of a few milliseconds
  // gets many. Later the gaps are as long as the pauses, so that a long run
  // still gets its work done.
  const auto count = static_cast<double>(index);
  const double longest_gap = std::min(1 + count * count / 100, kLongestMs);
  return {.gap = LogUniform(longest_gap, bits),
          .length = LogUniform(kLongestMs, bits >> 16),
          .choice = static_cast<uint32_t>(bits >> 32)};
}

}  // namespace foster
