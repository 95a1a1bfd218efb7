// Owned descriptors, and closing the ones that foster inherited.
#pragma once

#include <initializer_list>
#include <utility>

#include "absl/status/statusor.h"

namespace foster {

// Every descriptor that foster opens lives in an Fd and is close-on-exec, so
// any other one above 2 was inherited.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd);
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept;
  ~Fd() { Close(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void Close();

 private:
  int fd_ = -1;
};

struct FdPair {
  Fd ours;
  Fd theirs;
};

absl::StatusOr<FdPair> MakeSocketPair(int type);

// Whether `fd` has one of poll's `events` now, or has hung up or failed.
bool HasEvent(int fd, int events = 0);

bool IsPtyMaster(int fd);

void CloseInheritedDescriptors();

// For a fork that never returns to the objects that own them.
void CloseOwnedDescriptorsExcept(std::initializer_list<int> kept);

// Makes `fd` read as empty: /dev/null, or a closed pipe where that is missing.
void PointAtNull(int fd);

// Otherwise the next descriptor that foster opens would become a job's stdio.
void FillClosedStdio();

}  // namespace foster
