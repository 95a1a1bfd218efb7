// The streams of one job that its engine copies.
#pragma once

#include <memory>

#include "reaper/launch.h"
#include "reaper/os/start_channel.h"
#include "reaper/streams/pty.h"

namespace foster {

class JobStreams {
 public:
  // `spec` must outlive this.
  explicit JobStreams(const JobSpec& spec) : spec_(spec) {}

  absl::Status Open();
  // A start of the leader or of an ExecStop, with the streams that it gets.
  Launch LaunchFor(Launch::Purpose purpose) const;
  // For each message of the leader's start that is no failure.
  void OnStartMessage(StartMessage& message);

  // From here on, a stalled reader costs output and not time.
  void BeginStop();
  // Gives up on the output that its reader has not taken.
  void DropOutput();
  // Calls `done` once all the output is written or dropped.
  void Finish(Callback done);
  size_t dropped_bytes() const { return pty_ ? pty_->dropped_bytes() : 0; }

  Pty* pty() { return pty_.get(); }  // Null if the job has none.

 private:
  const JobSpec& spec_;
  std::unique_ptr<Pty> pty_;
  Fd pty_input_;  // Until the command has begun.
};

}  // namespace foster
