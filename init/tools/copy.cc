// `foster --copy-to PATH`: for foster's own image, which has no cp.
#include <sys/sendfile.h>
#include <unistd.h>

#include <cstdio>

#include "absl/strings/match.h"
#include "config/text/printable.h"
#include "init/tools/commands.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/os/safe_path.h"

namespace foster {

// The copy is renamed into place, so it is never half there, and an earlier one
// may be running.
[[gnu::noinline]] absl::Status CopySelfTo(std::string path) {
  if (path.empty()) return Error("--copy-to needs a path");
  struct stat there = FactsOf(OpenSafely(path, O_PATH));
  if (S_ISDIR(there.st_mode) || absl::EndsWith(path, "/")) path += "/foster";
  const Place to(path);
  if (!to.directory)
    return SystemError("--copy-to: cannot write ", Quoted(path));
  const int directory = to.directory.get();
  if (fstatat(directory, to.name.c_str(), &there, AT_SYMLINK_NOFOLLOW) == 0 &&
      !S_ISREG(there.st_mode))
    return Error("--copy-to: ", Quoted(path), " exists, and is no plain file");
  const Fd self = Open("/proc/self/exe", O_RDONLY);
  if (!self) return SystemError("--copy-to: cannot read /proc/self/exe");

  // In containers that share the directory, each foster is PID 1.
  const std::string part = absl::StrCat(".foster-", absl::ToUnixNanos(Now()));
  const Fd copy = OpenAt(to.directory, part, O_WRONLY | O_CREAT | O_EXCL, 0700);
  ssize_t copied = copy ? 1 : -1;
  while (copied > 0)
    copied = sendfile(copy.get(), self.get(), nullptr, 1 << 30);
  if (copied == 0 && fchmod(copy.get(), 0755) == 0 &&
      renameat(directory, part.c_str(), directory, to.name.c_str()) == 0) {
    return absl::OkStatus();
  }
  absl::Status failure = SystemError("--copy-to: cannot write ", Quoted(path));
  if (copy) unlinkat(directory, part.c_str(), 0);
  return failure;
}

}  // namespace foster
