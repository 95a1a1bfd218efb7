#include "reaper/streams/output_copier.h"

#include <unistd.h>

#include <climits>

#include "reaper/identity/borrowed_identity.h"

namespace foster {
namespace {

// More than the kernel buffers, so that a writer cannot keep a close going.
constexpr size_t kMostFinalBytes = 2 << 20;
constexpr off_t kWriterByte = 0;
constexpr off_t kNextWriterByte = 1;

// False only if another process has that byte.
bool LockByte(int fd, off_t byte, int16_t type) {
  struct flock lock = {.l_type = type, .l_start = byte, .l_len = 1};
  return fd < 0 || fcntl(fd, F_SETLK, &lock) == 0 || errno != EAGAIN;
}

}  // namespace

void OutputCopier::Start(int target, std::string prefix,
                         const Identity* writer) {
  prefix_ = std::move(prefix);
  writer_ = writer;
  if (isatty(target) != 0) terminal_ = target;
  outlet_.emplace(target, FdWriter::Sharing::kShared, SIZE_MAX,
                  [this] { Pace(); });
  Pace();
}

void OutputCopier::DropAfterStall(absl::Duration limit, absl::Time from) {
  if (stall_limit_) return;
  stall_limit_ = limit;
  waiting_since_ = std::max(waiting_since_, from);
  Pace();
}

void OutputCopier::Drop() {
  dropping_ = true;
  Pace();
}

void OutputCopier::Close() {
  if (outlet_ && outlet_->idle()) waiting_since_ = Now();
  while (outlet_ && unwritten_.size() < kMostFinalBytes && Read()) {
  }
  if (!open_line_.empty()) open_line_ += '\n';
  PrefixLines();
  readable_.Stop();
  source_.Close();
  Pace();
}

void OutputCopier::Finish(Callback done) {
  done_ = std::move(done);
  Close();
}

bool OutputCopier::Read() {
  char buffer[64 << 10];  // All that a pipe holds, so that no write is cut.
  const ssize_t size = read(source_.get(), buffer, sizeof buffer);
  if (size <= 0) return false;
  (prefix_.empty() ? unwritten_ : open_line_).append(buffer, size);
  PrefixLines();
  return true;
}

// A line that is too long for one atomic write becomes several.
void OutputCopier::PrefixLines() {
  const size_t longest = PIPE_BUF - prefix_.size() - 1;
  absl::string_view rest = open_line_;
  for (size_t size = 0; (size = rest.substr(0, longest + 1).find('\n')) !=
                            absl::string_view::npos ||
                        rest.size() > longest;) {
    if (size > longest) {
      size = longest;  // Or less, to keep a character of UTF-8 together.
      while (size > longest - 3 && (rest[size] & 0xC0) == 0x80) --size;
    }
    unwritten_.append(prefix_).append(rest.data(), size).push_back('\n');
    rest.remove_prefix(rest[size] == '\n' ? size + 1 : size);
  }
  open_line_.erase(0, open_line_.size() - rest.size());
}

// A terminal may take half of a line, so copiers take turns by a lock. One that
// waits holds a second lock, which keeps a busy job from having every turn.
bool OutputCopier::TakeTurn() const {
  LockByte(terminal_, kWriterByte, F_UNLCK);
  return LockByte(terminal_, kNextWriterByte, F_WRLCK) &&
         LockByte(terminal_, kWriterByte, F_WRLCK) &&
         LockByte(terminal_, kNextWriterByte, F_UNLCK);
}

// Each write is small enough to be atomic, and ends with a line if it can.
void OutputCopier::Write() {
  std::optional<BorrowedIdentity> as_job;
  if (writer_ != nullptr) as_job.emplace(*writer_);
  absl::string_view rest = unwritten_;
  while (!rest.empty() && outlet_->idle() && TakeTurn()) {
    size_t size = rest.size();
    if (size > PIPE_BUF)
      size = std::min<size_t>(rest.rfind('\n', PIPE_BUF - 1), PIPE_BUF - 1) + 1;
    outlet_->Write(std::string(rest.substr(0, size)));
    rest.remove_prefix(size);
  }
  unwritten_.erase(0, unwritten_.size() - rest.size());
  if (unwritten_.empty() && outlet_->idle()) dropping_ = false;
}

void OutputCopier::Pace() {
  if (!unwritten_.empty()) Write();
  if (outlet_ && (dropping_ || outlet_->error() != 0)) {
    const bool reader_left = outlet_->error() == EPIPE && pipe_source_;
    const size_t lost =
        outlet_->Discard() + std::exchange(unwritten_, {}).size();
    if (reader_left) {
      readable_.Stop();
      source_.Close();
    } else {
      dropped_bytes_ += lost;
    }
  }
  if (outlet_ && (!outlet_->idle() || !unwritten_.empty())) {
    readable_.Stop();
    if (outlet_->idle()) next_turn_.Set(Now() + absl::Milliseconds(1));
    if (stall_limit_) {
      stalled_.Set(std::max(waiting_since_, outlet_->last_progress()) +
                   *stall_limit_);
    }
    return;
  }
  for (const off_t byte : {kWriterByte, kNextWriterByte})
    LockByte(terminal_, byte, F_UNLCK);
  stalled_.Cancel();
  if (outlet_ && source_) readable_.Start(source_.get(), Watch::kReadable);
  if (done_) std::exchange(done_, nullptr)();
}

}  // namespace foster
