#include "reaper/streams/typed_input.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "reaper/identity/borrowed_identity.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"

namespace foster {
namespace {

constexpr absl::Duration kNextWriterPeriod = absl::Milliseconds(20);

}  // namespace

TypedInput::TypedInput(Fd input, const Fd& master, const Identity& job)
    : input_(std::move(input)),
      input_is_fifo_(IsFifo(input_)),
      job_(job),
      master_(fcntl(master.get(), F_DUPFD_CLOEXEC, 0)),
      keys_(master_.get(), FdWriter::Sharing::kPrivate, SIZE_MAX,
            [this] { Pace(); }),
      readable_([this] { TypeSome(); }),
      next_writer_([this] { Pace(); }) {
  Pace();
}

void TypedInput::TypeSome() {
  char buffer[4096];
  std::optional<BorrowedIdentity> as_job;
  if (!input_is_fifo_) as_job.emplace(job_);
  const ssize_t size = read(input_.get(), buffer, sizeof buffer);
  as_job.reset();
  if (size < 0 && errno == EAGAIN) return;
  if (size > 0) {
    keys_.Write(std::string(buffer, size));
    return Pace();
  }
  readable_.Stop();
  // This FIFO is open only for reading, so it is ready until a writer comes.
  if (input_is_fifo_) next_writer_.Set(Now() + kNextWriterPeriod);
}

void TypedInput::Pace() {
  keys_.idle() ? readable_.Start(input_.get(), Watch::kReadable)
               : readable_.Stop();
}

}  // namespace foster
