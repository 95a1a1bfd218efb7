// Opens paths that a job may be able to change. foster is often root, so it
// must not go where another user's link points.
#pragma once

#include <sys/types.h>

#include <cerrno>
#include <string>

#include "reaper/os/fd.h"

namespace foster {

// The errno of a refusal. No local filesystem gives this one.
inline constexpr int kPlantedLink = ENOLINK;

// As Open, but in any part of `path` it follows only the symbolic links of root
// and of this process's user. It also refuses a file with a second hard link
// where another user could have made that, and a private file behind a link
// that another user could have moved, unless this function made that file.
Fd OpenSafely(const std::string& path, int flags, int mode = 0666);

// The same, without waiting for the other end. EINVAL if it is no FIFO.
Fd OpenFifo(const std::string& path, int flags);

// The last name of a path, in its safely opened directory: the arguments for a
// call such as mkdirat. If `directory` is not open, errno says why.
struct Place {
  explicit Place(const std::string& path);

  Fd directory;
  std::string name;
};

// Each is false on an error, as the system call's errno describes it.
bool MakeDirectory(const std::string& path, mode_t mode);
bool MakeFifo(const std::string& path);
bool RemoveFile(const std::string& path);

}  // namespace foster
