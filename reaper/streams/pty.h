// A job's own terminal, and the copying of its input and output.
#pragma once

#include <optional>

#include "reaper/job_spec.h"
#include "reaper/streams/output_copier.h"

namespace foster {

// `ours` is the master, and is non-blocking.
absl::StatusOr<FdPair> OpenPty();

class Pty {
 public:
  // `job` must outlive this.
  Pty(FdPair ends, const Identity& job)
      : master_(std::move(ends.ours)),
        slave_(std::move(ends.theirs)),
        job_(job) {}

  int slave() const { return slave_.get(); }
  OutputCopier& output() { return output_; }

  // Starts copying, to `file` or else to foster's stdout. `prefix` is only for
  // foster's own streams.
  void StartOutput(Fd file, const std::string& prefix);
  // Types what the non-blocking `file` holds, and whatever comes to it later,
  // as fast as the terminal takes it.
  void StartInput(Fd file);
  // Writes `text` as if it were typed. False if it did not all fit.
  bool Type(absl::string_view text);
  void Resize(TerminalSize size);

  // Reads what is buffered and closes the master. Returns the leader of the
  // terminal's session, which the kernel sends HUP, or -1.
  pid_t HangUp();

 private:
  void TypeSome();
  void PaceInput();

  Fd master_;
  Fd slave_;  // Held, so that the master does not spin when the job closes it.
  const Identity& job_;
  Fd file_;
  OutputCopier output_{master_};
  Fd input_;
  Fd keyboard_;  // A copy of the master, which can have only one watch.
  std::optional<Outlet> keys_;
  Watch input_readable_{[this] { TypeSome(); }};
  Timer next_writer_{[this] { PaceInput(); }};
};

}  // namespace foster
