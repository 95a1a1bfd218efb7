// Thin wrappers for files and directories.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "config/text/status.h"
#include "reaper/os/fd.h"

namespace foster {

// An error whose code stands for `error`, an errno, and whose message is `what`
// and then the cause. absl::ErrnoToStatus would link its own copy of the
// causes.
absl::Status ErrorFromErrno(int error, absl::string_view what);

// That error, for the call that has just failed.
template <typename... Parts>
absl::Status SystemError(const Parts&... parts) {
  const int error = errno;
  return ErrorFromErrno(error, absl::StrCat(parts...));
}

inline constexpr int kDirectoryNoLink = O_RDONLY | O_DIRECTORY | O_NOFOLLOW;

// Adds close-on-exec, and never takes a controlling terminal.
Fd Open(const std::string& path, int flags, int mode = 0666);
Fd OpenAt(const Fd& directory, const std::string& name, int flags,
          int mode = 0);

// As fstat. All zero if `fd` is not open, and errno then stays as it is.
struct stat FactsOf(int fd);
inline struct stat FactsOf(const Fd& fd) { return FactsOf(fd.get()); }
inline bool IsSameFile(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
inline bool IsFifo(const Fd& fd) { return S_ISFIFO(FactsOf(fd).st_mode); }

// The rest of `fd`, up to `limit` bytes. False on an error.
bool ReadAll(int fd, size_t limit, std::string& text);

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit);

// False on an error. Blocks, so it is not for use while a job runs.
bool WriteAll(int fd, absl::string_view text);

// It follows no planted link: see OpenSafely.
absl::Status WriteFile(const std::string& path, absl::string_view text);

// "" if it cannot be read.
std::string ReadLink(const std::string& path);

// Without `.` and `..`.
std::vector<std::string> ListDirectory(const Fd& directory);
// Calls `go_on` with each of those names, until it returns false.
void VisitDirectory(const Fd& directory,
                    absl::FunctionRef<bool(absl::string_view)> go_on);

// The entries of a directory that are numbers.
std::vector<int> ListNumbers(const std::string& path);

// Makes `path` and whatever is missing above it, through no planted link.
// Returns what it made.
absl::StatusOr<std::vector<std::string>> MakeDirectories(
    const std::string& path);

}  // namespace foster
