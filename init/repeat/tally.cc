#include "init/repeat/tally.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "absl/algorithm/container.h"

namespace foster {
namespace {

constexpr int kDelayBins = 10;

// At most 90 values a decade, which is what bounds the memory.
int64_t TwoSignificantDigits(int64_t value) {
  int64_t unit = 1;
  while (value / unit >= 100) unit *= 10;
  return (value + unit / 2) / unit * unit;
}

// Moves the element at `at`, which has just changed, to its place in the order.
template <typename Element, typename Rank>
void Reorder(std::vector<Element>& sorted, size_t at, Rank rank) {
  const auto misplaced = [&](size_t first) {
    return rank(sorted[first + 1]) < rank(sorted[first]);
  };
  for (; at > 0 && misplaced(at - 1); --at)
    std::swap(sorted[at - 1], sorted[at]);
  for (; at + 1 < sorted.size() && misplaced(at); ++at)
    std::swap(sorted[at], sorted[at + 1]);
}

}  // namespace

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

void TimeSummary::Add(absl::Duration time) {
  ++counts_by_microseconds_[TwoSignificantDigits(
      absl::ToInt64Microseconds(time))];
  ++count_;
  longest_ = std::max(longest_, time);
}

std::optional<absl::Duration> TimeSummary::Median() const {
  int64_t seen = 0;
  for (const auto& [time, count] : counts_by_microseconds_) {
    if ((seen += count) * 2 >= count_) return absl::Microseconds(time);
  }
  return std::nullopt;
}

// This is the Space-Saving algorithm: in a full list, a new message takes the
// place of the lightest, and inherits its weight. So a message that more than
// one run in kMostMessages has is listed, however late it first comes.
bool Tally::Group::Add(const RunRecord& run, const Symptom& symptom) {
  auto message = absl::c_find_if(messages, [&symptom](const Message& one) {
    return one.text() == symptom.message;
  });
  const bool is_first =
      message == messages.end() && messages.size() < kMostMessages;
  if (is_first) {
    messages.emplace_back();
    message = messages.end() - 1;
  } else if (message == messages.end()) {
    message =
        absl::c_min_element(messages, [](const Message& a, const Message& b) {
          return a.count + a.inherited < b.count + b.inherited;
        });
    message->inherited += std::exchange(message->count, 0);
  }
  if (++message->count == 1 || run.number < message->example.number) {
    message->example = run;
    message->example.symptoms = {symptom};
  }
  Reorder(messages, message - messages.begin(), [](const Message& one) {
    return std::pair(-one.count, one.example.number);
  });
  return is_first;
}

Tally::Tally(const RepeatSettings& repeat) {
  const absl::Duration span = repeat.delay_most - repeat.delay_least;
  for (int bin = 0; span > absl::ZeroDuration() && bin < kDelayBins; ++bin) {
    delay_bins_.push_back({repeat.delay_least + span * bin / kDelayBins});
  }
}

bool Tally::Add(const RunRecord& run) {
  const bool is_first = run.IsWorthTelling() && AddToGroup(run);
  if (run.result == Result::kUnfinished) {
    ++unfinished_;
    return is_first;
  }
  ++runs_;
  const bool bad = run.result != Result::kPass;
  if (!bad) {
    ++passed_;
    passing_time_.Add(run.time);
  }
  const auto bin = std::find_if(
      delay_bins_.rbegin(), delay_bins_.rend(),
      [&run](const DelayBin& bin) { return bin.from <= run.delay; });
  if (bin != delay_bins_.rend()) {
    ++bin->runs;
    bin->bad += bad ? 1 : 0;
  }
  if (run.signal_to_empty) signal_to_empty_.Add(*run.signal_to_empty);
  return is_first;
}

void Tally::AddAlone(const RunRecord& run) {
  if (run.result == Result::kUnfinished) return;
  ++runs_alone_;
  bad_alone_ |= run.result != Result::kPass;
}

// This is Fisher's exact test.
double Tally::ChanceOfPassing(int64_t alone) const {
  double chance = 1;
  for (int64_t run = 1; run <= alone; ++run)
    chance *=
        static_cast<double>(passed_ + run) / static_cast<double>(runs_ + run);
  return chance;
}

bool Tally::AddToGroup(const RunRecord& run) {
  const size_t at =
      absl::c_find_if(groups_,
                      [&run](const Group& group) {
                        return group.example().result == run.result &&
                               group.example().causes == run.causes;
                      }) -
      groups_.begin();
  if (at == groups_.size()) groups_.emplace_back();
  ++groups_[at].count;
  bool is_first = false;
  for (const Symptom& symptom : run.symptoms)
    is_first |= groups_[at].Add(run, symptom);
  Reorder(groups_, at, [](const Group& group) {
    return std::tuple(group.example().result, -group.count,
                      group.example().number);
  });
  return is_first;
}

int64_t Tally::count(Result result) const {
  int64_t count = result == Result::kPass ? passed_ : 0;
  for (const Group& group : groups_) {
    if (group.example().result == result) count += group.count;
  }
  return count;
}

}  // namespace foster
