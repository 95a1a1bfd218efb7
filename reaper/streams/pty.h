// A job's own terminal, and the copying of its input and output.
#pragma once

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "reaper/job_spec.h"
#include "reaper/os/event_loop.h"
#include "reaper/os/fd.h"
#include "reaper/output/outlet.h"
#include "reaper/streams/typed_input.h"

namespace foster {

class Pty {
 public:
  // `spec` must outlive it.
  static absl::StatusOr<std::unique_ptr<Pty>> Create(const JobSpec& spec);

  Pty(Fd master, Fd slave, const Identity& job);

  int slave() const { return slave_.get(); }

  // Starts copying, to `file` or else to foster's stdout. While the reader
  // lags, the job is held back.
  void StartOutput(Fd file);

  // Types what `file` holds, and whatever comes to it later.
  void StartInput(Fd file);

  // From here on, output is dropped once the reader has stalled for a second.
  void BeginStop();

  // Gives up on the output that its reader has not taken.
  void DropOutput();
  // Writes `text` as if it were typed. False if it did not all fit.
  bool Type(absl::string_view text);

  void Resize(TerminalSize size);

  // Reads what is buffered and closes the master. Returns the leader of the
  // terminal's session, which the kernel sends HUP, or -1.
  pid_t HangUp();

  // Hangs up, and calls `done` once all the output is written or dropped.
  void Finish(Callback done);

  size_t dropped_bytes() const { return dropped_bytes_; }

 private:
  bool CopyOnce();
  void Pace();

  Fd master_;
  Fd slave_;  // Held, so that the master does not spin when the job closes it.
  const Identity& job_;
  Fd file_;
  bool writes_as_job_ = false;
  std::optional<TypedInput> typed_input_;
  std::optional<Outlet> outlet_;
  Watch readable_;
  Timer stalled_;
  std::optional<absl::Time> stop_began_;
  bool dropping_ = false;
  size_t dropped_bytes_ = 0;
  Callback done_;
};

}  // namespace foster
