#include "reaper/streams/pty.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <cstdlib>

#include "reaper/identity/borrowed_identity.h"

namespace foster {

absl::StatusOr<FdPair> OpenPty() {
  Fd master = Open("/dev/ptmx", O_RDWR | O_NONBLOCK);
  char name[64];
  if (!master || unlockpt(master.get()) != 0 ||
      ptsname_r(master.get(), name, sizeof name) != 0) {
    return SystemError("cannot make a PTY with /dev/ptmx");
  }
  Fd slave = Open(name, O_RDWR);
  if (!slave) return SystemError("cannot open the PTY ", name);
  return FdPair{std::move(master), std::move(slave)};
}

void Pty::StartOutput(Fd file, const std::string& prefix) {
  if (output_.started()) return;
  file_ = std::move(file);
  const int target = file_ ? file_.get() : STDOUT_FILENO;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (IsSameFile(FactsOf(target), FactsOf(stream)))
      return output_.Start(target, prefix);
  }
  // Who writes decides whether a setuid bit stays, and which quota applies.
  output_.Start(target, "", IsFifo(file_) ? nullptr : &job_);
}

void Pty::StartInput(Fd file) {
  if (!master_) return;
  input_ = std::move(file);
  keyboard_ = Fd(fcntl(master_.get(), F_DUPFD_CLOEXEC, 0));
  keys_.emplace(keyboard_.get(), FdWriter::Sharing::kPrivate, SIZE_MAX,
                [this] { PaceInput(); });
  PaceInput();
}

void Pty::TypeSome() {
  char buffer[4096];
  const bool is_fifo = IsFifo(input_);
  std::optional<BorrowedIdentity> as_job;
  if (!is_fifo) as_job.emplace(job_);
  const ssize_t size = read(input_.get(), buffer, sizeof buffer);
  as_job.reset();
  if (size < 0 && errno == EAGAIN) return;
  if (size > 0) {
    keys_->Write(std::string(buffer, size));
    return PaceInput();
  }
  input_readable_.Stop();
  // This FIFO is open only for reading, so it is ready until a writer comes.
  if (is_fifo) next_writer_.Set(Now() + absl::Milliseconds(20));
}

void Pty::PaceInput() {
  keys_ && keys_->idle() ? input_readable_.Start(input_.get(), Watch::kReadable)
                         : input_readable_.Stop();
}

bool Pty::Type(absl::string_view text) {
  return master_ && write(master_.get(), text.data(), text.size()) ==
                        static_cast<ssize_t>(text.size());
}

void Pty::Resize(TerminalSize size) {
  const winsize window = {.ws_row = size.rows, .ws_col = size.columns};
  ioctl(master_.get(), TIOCSWINSZ, &window);
}

pid_t Pty::HangUp() {
  if (!master_) return -1;
  const pid_t session_leader = tcgetsid(master_.get());
  keys_.reset();
  PaceInput();
  input_.Close();
  keyboard_.Close();
  output_.Close();
  slave_.Close();
  return session_leader;
}

}  // namespace foster
