// A job's own terminal, and the copying of its input and output.
#pragma once

#include <optional>

#include "reaper/job_spec.h"
#include "reaper/streams/output_copier.h"
#include "reaper/streams/typed_input.h"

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
  // Types what `file` holds, and whatever comes to it later.
  void StartInput(Fd file);
  // Writes `text` as if it were typed. False if it did not all fit.
  bool Type(absl::string_view text);
  void Resize(TerminalSize size);

  // Reads what is buffered and closes the master. Returns the leader of the
  // terminal's session, which the kernel sends HUP, or -1.
  pid_t HangUp();

 private:
  Fd master_;
  Fd slave_;  // Held, so that the master does not spin when the job closes it.
  const Identity& job_;
  Fd file_;
  std::optional<TypedInput> typed_input_;
  OutputCopier output_{master_};
};

}  // namespace foster
