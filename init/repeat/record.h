// What is known of one run that has ended.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace foster {

// In the order in which a run is tested against them.
enum class Result { kUnfinished, kHang, kFail, kLeak, kPass };

// Those of the runs that were not cut short. Only these count for the rates.
inline constexpr Result kResults[] = {Result::kHang, Result::kFail,
                                      Result::kLeak, Result::kPass};

inline absl::string_view ResultName(Result result) {
  constexpr const char* kNames[] = {"unfinished", "hang", "fail", "leak",
                                    "pass"};
  return kNames[static_cast<int>(result)];
}

inline constexpr absl::string_view kCauseSeparator = ", ";

// A test that failed, or else the last line of the output.
struct Symptom {
  std::string message;
  std::string lines;  // What the run printed of that test.

  auto Fields() { return std::tie(message, lines); }
};

struct RunRecord {
  int64_t number = 0;
  Result result = Result::kPass;
  absl::Duration delay;
  absl::Duration time;  // From its start to the end of its leader.
  std::optional<absl::Duration> signal_to_empty;  // Unset for a hang.
  std::string causes;                             // Joined by kCauseSeparator.
  std::vector<Symptom> symptoms = {{}};           // Never empty.
  std::string explanation;
  std::string last_output;
  std::string warning;  // Why its files could not be kept or removed.
  std::string refusal;  // Why this command cannot be repeated.
  bool keeper_goes_on = false;

  // Of the unfinished runs, only those that seemed stuck are explained.
  bool IsWorthTelling() const {
    return result == Result::kUnfinished ? !explanation.empty()
                                         : result != Result::kPass;
  }

  auto Fields() {
    return std::tie(number, result, delay, time, signal_to_empty, causes,
                    symptoms, explanation, last_output, warning, refusal,
                    keeper_goes_on);
  }
};

}  // namespace foster
