#include "init/tools/repeat/tally.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace foster {
namespace {

constexpr int kDelayBins = 10;

// At most 90 values a decade, which is what bounds the memory.
int64_t TwoSignificantDigits(int64_t value) {
  int64_t unit = 1;
  while (value / unit >= 100) unit *= 10;
  return (value + unit / 2) / unit * unit;
}

// SplitMix64's finaliser. The standard distributions differ between libraries.
uint64_t Scramble(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

}  // namespace

absl::string_view ResultName(Result result) {
  constexpr const char* kNames[] = {"hang", "fail", "leak", "pass"};
  return kNames[static_cast<int>(result)];
}

std::pair<double, double> WilsonInterval(int64_t count, int64_t total) {
  if (total == 0) return {0, 1};
  constexpr double kZ = 1.959963984540054;
  const auto k = static_cast<double>(count);
  const auto n = static_cast<double>(total);
  const double centre = (k + kZ * kZ / 2) / (n + kZ * kZ);
  const double half =
      kZ * std::sqrt(k * (n - k) / n + kZ * kZ / 4) / (n + kZ * kZ);
  return {std::max(0.0, centre - half), std::min(1.0, centre + half)};
}

absl::Duration DrawDelay(const RepeatSettings& repeat, int64_t number) {
  const uint64_t span =
      absl::ToInt64Microseconds(repeat.delay_most - repeat.delay_least);
  const uint64_t drawn = Scramble(Scramble(repeat.seed.value_or(0)) + number);
  return repeat.delay_least +
         absl::Microseconds(static_cast<int64_t>(drawn % (span + 1)));
}

Tally::Tally(const RepeatSettings& repeat) {
  const absl::Duration span = repeat.delay_most - repeat.delay_least;
  for (int bin = 0; span > absl::ZeroDuration() && bin < kDelayBins; ++bin) {
    delay_bins_.push_back({repeat.delay_least + span * bin / kDelayBins});
  }
}

void Tally::Add(const RunRecord& run) {
  ++runs_;
  ++counts_[static_cast<int>(run.result)];
  const bool bad = run.result != Result::kPass;
  if (bad) {
    Group& group = groups_[{run.result, run.causes}];
    if (++group.count == 1 || run.number < group.example.number)
      group.example = run;
  }
  const auto bin = std::find_if(
      delay_bins_.rbegin(), delay_bins_.rend(),
      [&run](const DelayBin& bin) { return bin.from <= run.delay; });
  if (bin != delay_bins_.rend()) {
    ++bin->runs;
    bin->bad += bad ? 1 : 0;
  }
  if (run.signal_to_empty) {
    ++runs_by_microseconds_[TwoSignificantDigits(
        absl::ToInt64Microseconds(*run.signal_to_empty))];
    longest_ = std::max(longest_, *run.signal_to_empty);
  }
}

std::vector<Tally::Group> Tally::Groups() const {
  std::map<std::tuple<Result, int64_t, int64_t>, const Group*> order;
  for (const auto& [key, group] : groups_) {
    order[{key.first, -group.count, group.example.number}] = &group;
  }
  std::vector<Group> groups;
  groups.reserve(order.size());
  for (const auto& [rank, group] : order) groups.push_back(*group);
  return groups;
}

std::optional<absl::Duration> Tally::MedianSignalToEmpty() const {
  int64_t total = 0;
  for (const auto& [time, count] : runs_by_microseconds_) total += count;
  int64_t seen = 0;
  for (const auto& [time, count] : runs_by_microseconds_) {
    if ((seen += count) * 2 >= total) return absl::Microseconds(time);
  }
  return std::nullopt;
}

}  // namespace foster
