// Counts the results of runs, in memory that does not grow with them. Pure.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "config/settings.h"

namespace foster {

// In the order in which a run is tested against them.
enum class Result { kHang, kFail, kLeak, kPass };

inline constexpr Result kResults[] = {Result::kHang, Result::kFail,
                                      Result::kLeak, Result::kPass};

absl::string_view ResultName(Result result);

struct RunRecord {
  int64_t number = 0;
  Result result = Result::kPass;
  Words causes;
  absl::Duration delay;
  std::optional<absl::Duration> signal_to_empty;  // Unset for a hang.
  std::string explanation;
  std::string last_output;
};

// The 95% Wilson score interval for a share of `count` in `total`.
std::pair<double, double> WilsonInterval(int64_t count, int64_t total);

// The delay of run `number`: the same for the same seed, in any order of runs.
absl::Duration DrawDelay(const RepeatSettings& repeat, int64_t number);

class Tally {
 public:
  struct Group {
    int64_t count = 0;
    RunRecord example;  // The one with the lowest number.
  };
  struct DelayBin {
    absl::Duration from;
    int64_t runs = 0;
    int64_t bad = 0;
  };

  explicit Tally(const RepeatSettings& repeat);

  void Add(const RunRecord& run);

  int64_t runs() const { return runs_; }
  int64_t count(Result result) const {
    return counts_[static_cast<int>(result)];
  }
  int64_t bad() const { return runs_ - count(Result::kPass); }

  // The bad runs, by result and then by how many.
  std::vector<Group> Groups() const;
  // Empty unless the delay is drawn from a range.
  const std::vector<DelayBin>& delay_bins() const { return delay_bins_; }
  // To two significant digits. Nothing if no run was signalled and emptied.
  std::optional<absl::Duration> MedianSignalToEmpty() const;
  absl::Duration longest_signal_to_empty() const { return longest_; }

 private:
  int64_t runs_ = 0;
  std::array<int64_t, std::size(kResults)> counts_{};
  std::map<std::pair<Result, Words>, Group> groups_;
  std::vector<DelayBin> delay_bins_;
  std::map<int64_t, int64_t> runs_by_microseconds_;
  absl::Duration longest_;
};

}  // namespace foster
