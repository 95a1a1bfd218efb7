#include "init/control/client/stream.h"

#include <sys/stat.h>
#include <unistd.h>

#include "init/control/protocol/replies.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/os/safe_path.h"

namespace foster {
namespace {

constexpr absl::Duration kLongestKnockPeriod = absl::Milliseconds(200);
constexpr const char* kRelayFailures[] = {
    "cannot read stdin", "cannot write to stdout", "cannot write to stderr"};

}  // namespace

Stream::Stream(int local) : local_(local), knock_([this] { Knock(); }) {}

absl::string_view Stream::suffix() const { return kStreamSuffixes[local_]; }

absl::Status Stream::Open(Conversation& conversation, OnEnd on_end) {
  on_end_ = std::move(on_end);
  path_ = absl::StrCat(conversation.reply_path(), suffix());
  // A FIFO does not poll as ended until a writer has come and gone.
  ASSIGN_OR_RETURN(fifo_, conversation.MakeFifo(suffix(), O_RDONLY,
                                                is_input() ? 0044 : 0022));
  if (is_input()) {
    unread_input_ =
        std::exchange(fifo_, OpenFifo(path_, O_WRONLY | O_NOFOLLOW));
    if (!fifo_) return SystemError("cannot open the FIFO for stdin");
  }
  relay_ = std::make_unique<Relay>(
      is_input() ? local_ : fifo_.get(), is_input() ? fifo_.get() : local_,
      is_input() ? FdWriter::Sharing::kPrivate : FdWriter::Sharing::kShared,
      [this] { OnRelayEnded(); });
  return absl::OkStatus();
}

void Stream::Finish() {
  on_end_ = nullptr;
  if (relay_ && is_input()) OnRelayEnded();
  if (relay_) relay_->Drain();
}

void Stream::TypeEnd() {
  // In the middle of a line, the first Ctrl-D only hands that line over. The
  // FIFO may be full, so it is made larger.
  fcntl(fifo_.get(), F_SETPIPE_SZ, 2 * fcntl(fifo_.get(), F_GETPIPE_SZ));
  WriteAll(fifo_.get(), "\x04\x04");
}

void Stream::OnRelayEnded() {
  if (relay_->error() != 0)
    status_ = ErrorFromErrno(relay_->error(), kRelayFailures[local_]);
  if (on_end_) on_end_(relay_->source_ended());
  relay_.reset();
  fifo_.Close();
  // stderr stays, for foster's messages about the job.
  if (local_ != STDERR_FILENO && IsPipeOrSocket(local_)) PointAtNull(local_);
  knock_.Set(Now() + knock_period_);
}

// Unlike a pipe, a FIFO whose other end has closed blocks whoever opens it: the
// job as it starts, or later through /dev/stdin. Opening our end for a moment
// lets it through, to find the end of its input or a broken pipe.
void Stream::Knock() {
  OpenFifo(path_, (is_input() ? O_WRONLY : O_RDONLY) | O_NOFOLLOW);
  knock_period_ =
      std::min(knock_period_ + knock_period_ / 4, kLongestKnockPeriod);
  knock_.Set(Now() + knock_period_);
}

}  // namespace foster
