#include "reaper/streams/job_streams.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "reaper/streams/child_streams.h"

namespace foster {
namespace {

constexpr absl::Duration kPtyStallLimit = absl::Seconds(1);
// The jobs that stop later wait meanwhile, and Docker allows 10 s for all.
constexpr absl::Duration kLogStallLimit = absl::Seconds(4);

absl::StatusOr<FdPair> MakeOutputPipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return SystemError("cannot make a pipe");
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return FdPair{Fd(ends[0]), Fd(ends[1])};
}

// With a pipe in place of `terminal`, programs would buffer their lines.
absl::StatusOr<FdPair> MakePtyLike(int terminal) {
  ASSIGN_OR_RETURN(FdPair ends, OpenPty());
  termios modes{};
  tcgetattr(ends.theirs.get(), &modes);
  modes.c_oflag &= ~OPOST;  // The real terminal does that.
  tcsetattr(ends.theirs.get(), TCSANOW, &modes);
  if (winsize size{}; ioctl(terminal, TIOCGWINSZ, &size) == 0)
    ioctl(ends.ours.get(), TIOCSWINSZ, &size);
  return ends;
}

}  // namespace

absl::Status JobStreams::Open() {
  if (spec_.settings.pty) {
    ASSIGN_OR_RETURN(FdPair ends, OpenPty());
    pty_ = std::make_unique<Pty>(std::move(ends), spec_.identity);
    pty_->Resize(spec_.settings.pty_size.value_or(TerminalSize()));
    copiers_.push_back(&pty_->output());
  }
  if (!spec_.prefixes_lines && !spec_.origin->several_jobs)
    return absl::OkStatus();
  RETURN_IF_ERROR(StandIn(STDOUT_FILENO, output_));
  // After 2>&1, one copier keeps the lines of both in their order.
  if (own_streams_.empty() ||
      !IsSameFile(FactsOf(STDOUT_FILENO), FactsOf(STDERR_FILENO))) {
    return StandIn(STDERR_FILENO, errors_);
  }
  errors_ = output_;
  return absl::OkStatus();
}

absl::Status JobStreams::StandIn(int stream, int& jobs_end) {
  if (!spec_.prefixes_lines && CanShare(stream, spec_)) return absl::OkStatus();
  ASSIGN_OR_RETURN(FdPair ends, isatty(stream) != 0 && !spec_.prefixes_lines
                                    ? MakePtyLike(stream)
                                    : MakeOutputPipe());
  jobs_end = ends.theirs.get();
  own_streams_.emplace_back(new OwnStream{std::move(ends)});
  copiers_.push_back(&own_streams_.back()->copier);
  copiers_.back()->Start(stream, Prefix());
  return absl::OkStatus();
}

std::string JobStreams::Prefix() const {
  return spec_.prefixes_lines ? spec_.settings.name + " | " : "";
}

Launch JobStreams::LaunchFor(Launch::Purpose purpose) const {
  const bool on_pty = pty_ && purpose == Launch::Purpose::kLeader;
  return {.spec = spec_,
          .purpose = purpose,
          .pty_slave = on_pty ? pty_->slave() : -1,
          .output = output_,
          .errors = errors_};
}

void JobStreams::OnStartMessage(StartMessage& message) {
  if (!pty_) return;
  if (message.input) pty_input_ = std::move(message.input);
  if (message.output || message.closed)
    pty_->StartOutput(std::move(message.output), Prefix());
  // A Ctrl-C in the input is meant for the command, so typing waits for it.
  if (message.closed && pty_input_) pty_->StartInput(std::move(pty_input_));
}

void JobStreams::BeginStop() {
  if (pty_) pty_->output().DropAfterStall(kPtyStallLimit, Now());
}

void JobStreams::Hurry() {
  hurried_ = true;
  if (unfinished_ == 0) return;
  for (const auto& own : own_streams_)
    own->copier.DropAfterStall(kLogStallLimit, absl::InfinitePast());
}

void JobStreams::DropOutput() {
  for (OutputCopier* copier : copiers_) copier->Drop();
}

void JobStreams::Finish(const Callback& done) {
  if (copiers_.empty()) return done();
  if (pty_) pty_->HangUp();
  unfinished_ = copiers_.size();
  for (OutputCopier* copier : copiers_) {
    copier->Finish([this, done] {
      if (--unfinished_ == 0) done();
    });
  }
  if (hurried_) Hurry();
}

size_t JobStreams::dropped_bytes() const {
  size_t bytes = 0;
  for (const OutputCopier* copier : copiers_) bytes += copier->dropped_bytes();
  return bytes;
}

}  // namespace foster
