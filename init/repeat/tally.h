// Counts the results of runs, in memory that does not grow with them. Pure.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "config/settings.h"
#include "init/repeat/record.h"

namespace foster {

// The 95% Wilson score interval for a share of `count` in `total`.
std::pair<double, double> WilsonInterval(int64_t count, int64_t total);

class TimeSummary {
 public:
  void Add(absl::Duration time);

  // To two significant digits. Nothing if no time was added.
  std::optional<absl::Duration> Median() const;
  absl::Duration longest() const { return longest_; }

 private:
  std::map<int64_t, int64_t> counts_by_microseconds_;
  int64_t count_ = 0;
  absl::Duration longest_;
};

class Tally {
 public:
  static constexpr size_t kMostMessages = 32;

  struct Message {
    int64_t count = 0;
    // The runs of the messages whose place this one took.
    int64_t inherited = 0;
    // The run with the lowest number, with this symptom alone.
    RunRecord example;

    const std::string& text() const { return example.symptoms[0].message; }
  };
  // The bad or stuck runs with one result and the same causes.
  struct Group {
    int64_t count = 0;
    std::vector<Message> messages;  // The commonest first.

    const RunRecord& example() const { return messages[0].example; }
    bool Add(const RunRecord& run, const Symptom& symptom);
  };
  struct DelayBin {
    absl::Duration from;
    int64_t runs = 0;
    int64_t bad = 0;
  };

  explicit Tally(const RepeatSettings& repeat);

  // True for the first run of a kind: a new group, or a new message in a group
  // that has room for it.
  bool Add(const RunRecord& run);
  // For a bad run that is tried again with no other beside it. No rate counts
  // it.
  void AddAlone(const RunRecord& run);
  // For a host on which a process can leak unseen.
  void DoubtLeaks() { sees_leaks_ = false; }

  // The finished ones.
  int64_t runs() const { return runs_; }
  int64_t unfinished() const { return unfinished_; }
  int64_t count(Result result) const;
  int64_t bad() const { return runs_ - passed_; }
  // Whether `count` is the whole truth.
  bool knows(Result result) const {
    return sees_leaks_ || result != Result::kLeak;
  }

  int64_t runs_alone() const { return runs_alone_; }
  bool bad_alone() const { return bad_alone_; }
  // The chance that `alone` more runs all pass, if company makes no difference.
  double ChanceOfPassing(int64_t alone) const;
  static constexpr double kUnlikely = 0.01;
  bool IsBadOnlyInParallel() const {
    return !bad_alone_ && ChanceOfPassing(runs_alone_) < kUnlikely;
  }

  // By result, and then by how many.
  const std::vector<Group>& groups() const { return groups_; }
  // Empty unless the delay is drawn from a range.
  const std::vector<DelayBin>& delay_bins() const { return delay_bins_; }
  const TimeSummary& signal_to_empty() const { return signal_to_empty_; }
  const TimeSummary& passing_time() const { return passing_time_; }

 private:
  bool AddToGroup(const RunRecord& run);

  int64_t runs_ = 0;
  int64_t passed_ = 0;
  int64_t unfinished_ = 0;
  int64_t runs_alone_ = 0;
  bool bad_alone_ = false;
  bool sees_leaks_ = true;
  std::vector<Group> groups_;
  std::vector<DelayBin> delay_bins_;
  TimeSummary signal_to_empty_;
  TimeSummary passing_time_;
};

}  // namespace foster
