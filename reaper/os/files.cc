#include "reaper/os/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "absl/strings/numbers.h"
#include "config/text/printable.h"
#include "reaper/os/safe_path.h"

namespace foster {

absl::Status ErrorFromErrno(int error, absl::string_view what) {
  // A write of no bytes fails with errno 0, which must not read as success. A
  // lack of memory is not one of the limits that a client is told to raise.
  const bool has_code = error != 0 && error != ENOMEM;
  return {
      has_code ? absl::ErrnoToStatusCode(error) : absl::StatusCode::kUnknown,
      absl::StrCat(what, ": ",
                   error == kPlantedLink
                       ? "it leads through another user's link; remove that"
                       : strerror(error))};
}

Fd Open(const std::string& path, int flags, int mode) {
  return Fd(open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode));
}

Fd OpenAt(const Fd& directory, const std::string& name, int flags, int mode) {
  return Fd(openat(directory.get(), name.c_str(), flags | O_CLOEXEC | O_NOCTTY,
                   mode));
}

struct stat FactsOf(int fd) {
  struct stat facts {};
  if (fd >= 0) fstat(fd, &facts);
  return facts;
}

bool ReadAll(int fd, size_t limit, std::string& text) {
  char buffer[4096];
  while (text.size() < limit) {
    const ssize_t count =
        read(fd, buffer, std::min(sizeof buffer, limit - text.size()));
    if (count <= 0) return count == 0;
    text.append(buffer, count);
  }
  return true;
}

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit) {
  const Fd file = Open(path, O_RDONLY);
  std::string text;
  if (file && ReadAll(file.get(), limit, text)) return text;
  return SystemError("cannot read ", Quoted(path));
}

bool WriteAll(int fd, absl::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(fd, text.data(), text.size());
    if (count <= 0) return false;
    text.remove_prefix(count);
  }
  return true;
}

absl::Status WriteFile(const std::string& path, absl::string_view text) {
  // Not waiting for a FIFO's reader keeps the exit on time.
  const Fd file = OpenSafely(path, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK);
  if (file && WriteAll(file.get(), text)) return absl::OkStatus();
  return SystemError("cannot write ", Quoted(path));
}

std::string ReadLink(const std::string& path) {
  char target[PATH_MAX];
  const ssize_t size = readlink(path.c_str(), target, sizeof target);
  return {target, static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

void VisitDirectory(const Fd& directory,
                    absl::FunctionRef<bool(absl::string_view)> go_on) {
  // On 64-bit Linux, dirent has the layout that getdents64 fills in.
  alignas(dirent) char buffer[4096];
  for (;;) {
    const auto size =
        syscall(SYS_getdents64, directory.get(), buffer, sizeof buffer);
    if (size <= 0) return;
    for (const char* at = buffer; at < buffer + size;) {
      const auto* entry = reinterpret_cast<const dirent*>(at);
      const absl::string_view name = entry->d_name;
      if (name != "." && name != ".." && !go_on(name)) return;
      at += entry->d_reclen;
    }
  }
}

std::vector<std::string> ListDirectory(const Fd& directory) {
  std::vector<std::string> names;
  VisitDirectory(directory, [&names](absl::string_view name) {
    names.emplace_back(name);
    return true;
  });
  return names;
}

std::vector<int> ListNumbers(const std::string& path) {
  std::vector<int> numbers;
  for (const auto& name : ListDirectory(Open(path, O_RDONLY | O_DIRECTORY))) {
    if (int number = 0; absl::SimpleAtoi(name, &number)) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

absl::StatusOr<std::vector<std::string>> MakeDirectories(
    const std::string& path) {
  std::vector<std::string> made;
  for (size_t end = 0; end != std::string::npos && !path.empty();) {
    end = path.find('/', end + 1);
    const std::string part = path.substr(0, end);
    if (MakeDirectory(part, 0755)) {
      made.push_back(part);
    } else if (errno != EEXIST) {
      return SystemError("cannot make the directory ", Quoted(part));
    }
  }
  return made;
}

}  // namespace foster
