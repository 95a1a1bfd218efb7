#include "reaper/streams/pty.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <cstdlib>

#include "reaper/identity/borrowed_identity.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"

namespace foster {
namespace {

constexpr absl::Duration kStallLimit = absl::Seconds(1);
constexpr size_t kReadSize = 4096;  // The most that a terminal gives at once.
// More than the kernel buffers, so that a writer cannot keep a hangup going.
constexpr int kMostFinalReads = 256;

}  // namespace

absl::StatusOr<std::unique_ptr<Pty>> Pty::Create(const JobSpec& spec) {
  Fd master = Open("/dev/ptmx", O_RDWR | O_NONBLOCK);
  char name[64];
  if (!master || unlockpt(master.get()) != 0 ||
      ptsname_r(master.get(), name, sizeof name) != 0) {
    return SystemError("cannot make a PTY with /dev/ptmx");
  }
  Fd slave = Open(name, O_RDWR);
  if (!slave) return SystemError("cannot open the PTY ", name);
  auto pty =
      std::make_unique<Pty>(std::move(master), std::move(slave), spec.identity);
  pty->Resize(spec.settings.pty_size.value_or(TerminalSize()));
  return pty;
}

Pty::Pty(Fd master, Fd slave, const Identity& job)
    : master_(std::move(master)),
      slave_(std::move(slave)),
      job_(job),
      readable_([this] {
        CopyOnce();
        Pace();
      }),
      stalled_([this] { DropOutput(); }) {}

void Pty::StartOutput(Fd file) {
  if (outlet_) return;
  file_ = std::move(file);
  // Who writes decides whether a setuid bit stays, and which quota applies.
  writes_as_job_ = file_ && !IsFifo(file_);
  outlet_.emplace(file_ ? file_.get() : STDOUT_FILENO,
                  FdWriter::Sharing::kShared, SIZE_MAX, [this] { Pace(); });
  Pace();
}

void Pty::StartInput(Fd file) {
  if (master_) typed_input_.emplace(std::move(file), master_, job_);
}

void Pty::BeginStop() {
  if (!stop_began_) stop_began_ = Now();
  Pace();
}

void Pty::DropOutput() {
  dropping_ = true;
  Pace();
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
  // Output outlives its writer, but not the master.
  for (int reads = 0; outlet_ && reads < kMostFinalReads && CopyOnce();)
    ++reads;
  const pid_t session_leader = tcgetsid(master_.get());
  readable_.Stop();
  typed_input_.reset();
  master_.Close();
  slave_.Close();
  Pace();
  return session_leader;
}

void Pty::Finish(Callback done) {
  HangUp();
  done_ = std::move(done);
  Pace();
}

bool Pty::CopyOnce() {
  char buffer[kReadSize];
  const ssize_t size = read(master_.get(), buffer, sizeof buffer);
  if (size <= 0) return false;
  std::optional<BorrowedIdentity> as_job;
  if (writes_as_job_) as_job.emplace(job_);
  outlet_->Write(std::string(buffer, size));
  // The reader is back.
  if (outlet_->idle()) dropping_ = false;
  return true;
}

void Pty::Pace() {
  if (outlet_ && (dropping_ || outlet_->error() != 0)) {
    dropped_bytes_ += outlet_->Discard();
  }
  if (outlet_ && !outlet_->idle()) {
    readable_.Stop();
    if (stop_began_) {
      stalled_.Set(std::max(*stop_began_, outlet_->last_progress()) +
                   kStallLimit);
    }
    return;
  }
  stalled_.Cancel();
  if (outlet_ && master_) readable_.Start(master_.get(), Watch::kReadable);
  if (done_) std::exchange(done_, nullptr)();
}

}  // namespace foster
