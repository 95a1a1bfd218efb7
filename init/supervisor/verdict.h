// Decides foster's exit code from the first cause of the stop. Pure.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "init/supervisor/job_table.h"

namespace foster {

class Verdict {
 public:
  explicit Verdict(bool strict) : strict_(strict) {}

  // Only the first of these calls counts.
  void BlameJob(int64_t id);
  void Fix(int code, std::string reason);

  // The signal that asked for the stop: dying of it is no bad end.
  void NoteStopSignal(int signal) { stop_signal_ = signal; }

  void OnJobEnded(const Job& job);

  bool has_cause() const { return blamed_ != 0 || code_.has_value(); }
  int ExitCode() const;
  // Why foster ended badly; "" if it did not.
  std::string Reason() const;

 private:
  bool strict_;
  int64_t blamed_ = 0;
  int stop_signal_ = 0;
  std::optional<int> code_;
  std::string reason_;
  std::string first_untidy_end_;  // Of a job that needed KILL, or leaked.
};

}  // namespace foster
