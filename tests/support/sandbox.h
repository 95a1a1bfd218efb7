// A running program in a jail, seen from outside: its output, its events and
// its processes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reaper/os/fd.h"
#include "tests/support/census.h"
#include "tests/support/jail.h"
#include "tests/support/json.h"

namespace foster {

class Sandbox {
 public:
  enum Stream { kOut, kErr, kEvents };

  // Descriptor 3 is a pipe for events if `argv` has the word `fd:3`.
  Sandbox(const Words& argv, const JailOptions& options,
          const TempDirectory& home);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  // Kills the namespace, and prints the output if the test has failed.
  ~Sandbox();

  pid_t pid() const { return pid_; }
  void Signal(int signal) const;
  void Type(const std::string& keys) const;

  void set_patience(absl::Duration patience) { patience_ = patience; }

  // Each waits, and is false if the program ends or patience runs out first.
  bool Await(const std::function<bool()>& holds);
  bool AwaitOut(const std::string& text, size_t times = 1);
  bool AwaitErr(const std::string& text);
  bool AwaitState(const std::string& comm, char state, size_t count = 1);
  // The first such event, of `job` if one is given.
  Json::Value AwaitEvent(const std::string& name, const std::string& job = "");

  // The exit code, 1000 plus the signal that ended it, or -1 if it runs on.
  int Wait();
  int Stop();  // TERM, then Wait.
  // For a test that is too busy to wait. As PID 1, foster cannot end unless the
  // test looks, since its last call is held for the census.
  bool HasEnded();

  const std::string& out() const { return text_[kOut]; }
  const std::string& err() const { return text_[kErr]; }
  // Those read so far; all of them if `name` is empty.
  std::vector<Json::Value> Events(const std::string& name = "");

  // A reader that stops reading, and one that goes away.
  void Stall(Stream stream, bool stalled = true) { stalled_[stream] = stalled; }
  void Close(Stream stream) { streams_[stream].Close(); }

  // All in the namespace but the stand-in for init. Once foster has ended as
  // PID 1, those that it left behind.
  std::vector<SeenProcess> Processes() const;
  std::vector<SeenProcess> Named(const std::string& comm) const;
  // Whether an empty list after its end is an observation.
  bool saw_last_call() const { return mode_ != Mode::kPid1 || left_behind_; }
  pid_t ForegroundGroup() const;
  size_t DescriptorCount() const;
  // A number from the program's /proc/PID/status.
  int64_t StatusField(const std::string& name) const;

 private:
  bool Pump(int timeout_ms);
  void ParseEvents();
  void CheckEnded();

  Mode mode_;
  absl::Duration patience_ = kPatience;
  pid_t first_ = 0;
  pid_t pid_ = 0;
  Fd status_pipe_;
  std::optional<Census> census_;
  std::optional<LastCallTrap> trap_;
  std::optional<std::vector<SeenProcess>> left_behind_;
  std::optional<int> status_;
  Fd streams_[3];
  bool stalled_[3] = {};
  std::string text_[3];
  std::vector<Json::Value> events_;
};

}  // namespace foster
