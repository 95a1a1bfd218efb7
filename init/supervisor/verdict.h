// Decides foster's exit code, from the first cause of the stop. Pure.
#pragma once

#include <optional>
#include <string>

#include "init/supervisor/job_table.h"

namespace foster {

// "job db ended as exited with status 139; it died of SEGV".
std::string DescribeEnd(const Job& job);

class Verdict {
 public:
  explicit Verdict(const InitSettings& settings) : strict_(settings.strict) {}

  // Only the first of these calls counts.
  void BlameJob(int64_t id);
  // A job of the file ended before it was ready. Returns a line for the log.
  std::string BlameFailedStart(const Job& job);
  // A signal came before the main job began.
  void BlameEarlySignal(int signal);
  // A stop was asked for, and there is no main job.
  void BlameNobody() { Fix(0, ""); }

  // The signal that asked for the stop: dying of it is no bad end.
  void NoteStopSignal(int signal) { stop_signal_ = signal; }
  void OnJobEnded(const Job& job);

  bool has_cause() const { return blamed_ != 0 || code_.has_value(); }
  int ExitCode() const;
  // Why foster ended badly; "" if it did not.
  std::string Reason() const;

 private:
  void Fix(int code, std::string reason);

  bool strict_;
  int64_t blamed_ = 0;
  int stop_signal_ = 0;
  std::optional<int> code_;
  std::string reason_;
  std::string clean_end_;  // Of the blamed job, if its status was 0.
  int main_status_ = 0;
  std::string main_end_;          // If its status was not 0.
  std::string first_untidy_end_;  // Of a job that needed KILL, or leaked.
};

}  // namespace foster
