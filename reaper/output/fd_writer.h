// Writes to any kind of descriptor without blocking.
#pragma once

#include <sys/types.h>

#include "absl/strings/string_view.h"
#include "reaper/os/fd.h"

namespace foster {

class FdWriter {
 public:
  // kShared: others write through the same open file, so its flags must stay
  // as they are. kPrivate: foster opened it, non-blocking.
  enum class Sharing { kShared, kPrivate };

  // Does not take `fd` over.
  FdWriter(int fd, Sharing sharing);

  // As write(2), with EAGAIN when it would block.
  ssize_t Write(absl::string_view bytes) const;

  // The descriptor to watch for room.
  int fd() const { return reopened_ ? reopened_.get() : fd_; }

 private:
  enum class Method { kPlain, kWholeOrNothing, kSocket, kTimed };

  int fd_;
  Fd reopened_;
  Method method_ = Method::kPlain;
};

}  // namespace foster
