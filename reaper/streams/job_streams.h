// The streams of one job that its engine copies.
#pragma once

#include <memory>
#include <vector>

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

  // From here on, a stalled reader costs the PTY's output and not time.
  void BeginStop();
  // The stop is being timed, so once the job is empty a stalled reader costs
  // its other output too.
  void Hurry();
  // Gives up on the output that its reader has not taken.
  void DropOutput();
  // Calls `done` once all the output is written or dropped.
  void Finish(const Callback& done);
  size_t dropped_bytes() const;
  // Whether status 0 would be taken to mean that all the output has arrived.
  bool loss_is_failure() const {
    return !pty_ || !spec_.client_directory.empty();
  }

  Pty* pty() { return pty_.get(); }  // Null if the job has none.

 private:
  // What the job gets in place of one of foster's streams.
  struct OwnStream {
    FdPair ends;
    OutputCopier copier{ends.ours};
  };

  absl::Status StandIn(int stream, int& jobs_end);
  std::string Prefix() const;

  const JobSpec& spec_;
  std::unique_ptr<Pty> pty_;
  Fd pty_input_;  // Until the command has begun.
  std::vector<std::unique_ptr<OwnStream>> own_streams_;
  int output_ = 1;
  int errors_ = 2;
  std::vector<OutputCopier*> copiers_;  // The PTY's too.
  size_t unfinished_ = 0;
  bool hurried_ = false;
};

}  // namespace foster
