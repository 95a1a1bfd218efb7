// An init under measurement, running as PID 1 around the probe.
#pragma once

#include <string>
#include <vector>

#include "reaper/os/fd.h"
#include "tests/support/jail.h"

namespace foster {

class Subject {
 public:
  explicit Subject(const Words& argv);
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  ~Subject();

  pid_t pid() const { return pid_; }
  const TempDirectory& home() const { return home_; }

  // The next time that the probe writes.
  absl::Time ReadTime() const;
  // Writes a byte to the probe's stdin.
  void Poke() const;

  // Returns when the init has exited, and with it all of its namespace.
  void AwaitExit() const;

  absl::Duration CpuUsed() const;
  int64_t ContextSwitches() const;

 private:
  TempDirectory home_;
  FdPair stdio_;
  pid_t pid_;
};

// A field of /proc/PID/smaps_rollup.
double MemoryKb(pid_t pid, const std::string& field);

// Runs `argv` as an ordinary child, and returns when it has been reaped.
void RunToEnd(const Words& argv, int output = -1);

absl::Time ReadTimeFrom(int fd);

double Median(std::vector<double> samples);

}  // namespace foster
