#include "reaper/streams/child_streams.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/major.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "config/text/printable.h"
#include "reaper/os/files.h"
#include "reaper/os/safe_path.h"
#include "reaper/os/start_channel.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

// /dev/tty and /dev/console belong to everybody, so they do not count.
std::optional<uid_t> TerminalOwner(int fd) {
  struct stat file {};
  if (isatty(fd) == 0 || fstat(fd, &file) != 0 ||
      major(file.st_rdev) == TTYAUX_MAJOR) {
    return std::nullopt;
  }
  return file.st_uid;
}

bool IsAnonymousPipe(int fd) {
  struct statfs filesystem {};
  return fstatfs(fd, &filesystem) == 0 && filesystem.f_type == PIPEFS_MAGIC;
}

void TryToGive(int fd, uid_t user) {
  std::ignore = fchown(fd, user, static_cast<gid_t>(-1));
}

// 1 or 2 if `path` is that stream of the process `foster`, and otherwise 0.
int StreamNamedBy(const std::string& path, pid_t foster) {
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat named {};
    if (path == (fd == STDOUT_FILENO ? "/dev/stdout" : "/dev/stderr") ||
        path == absl::StrCat("/proc/", foster, "/fd/", fd) ||
        (stat(path.c_str(), &named) == 0 && IsSameFile(named, FactsOf(fd)))) {
      return fd;
    }
  }
  return 0;
}

// A new, blocking open file for the pipe or terminal `fd`, if it can have one.
Fd OpenAgain(int fd) {
  const bool is_terminal = isatty(fd) != 0 && !IsPtyMaster(fd);
  if ((!is_terminal && !S_ISFIFO(FactsOf(fd).st_mode)) || !ProcIsOurs())
    return {};
  Fd again = Open(absl::StrCat("/proc/self/fd/", fd),
                  (fcntl(fd, F_GETFL) & O_ACCMODE) | O_NONBLOCK);
  if (again) fcntl(again.get(), F_SETFL, 0);
  return again;
}

// A FIFO that is open for writing too does not end with its first writer.
Fd OpenForTyping(const std::string& path) {
  Fd file = OpenSafely(path, O_RDONLY | O_NONBLOCK);
  if (!file || !IsFifo(file)) return file;
  Fd both_ends = OpenSafely(path, O_RDWR | O_NONBLOCK);
  return both_ends && IsFifo(both_ends) ? std::move(both_ends)
                                        : std::move(file);
}

Fd OpenForOutput(const Launch& launch, const std::string& path, bool for_pty) {
  // Opened anew, a file would have an offset of its own, and a socket fails.
  if (const int stream = StreamNamedBy(path, launch.spec.origin->pid)) {
    const int jobs = stream == STDOUT_FILENO ? launch.output : launch.errors;
    return Fd(fcntl(for_pty ? stream : jobs, F_DUPFD_CLOEXEC, 0));
  }
  const std::string& clients = launch.spec.client_directory;
  if (clients.empty() || !absl::StartsWith(path, clients))
    return OpenSafely(path, O_WRONLY | O_CREAT | O_APPEND);
  // With fs.protected_fifos, O_CREAT is refused on another user's FIFO.
  if (launch.is_leader()) return OpenSafely(path, O_WRONLY | O_APPEND);
  // ExecStop must run even though the client has gone.
  Fd fifo = OpenSafely(path, O_WRONLY | O_NONBLOCK);
  if (!fifo) return Open("/dev/null", O_WRONLY);
  fcntl(fifo.get(), F_SETFL, O_APPEND);
  return fifo;
}

absl::Status SetUpInput(const Launch& launch, int channel) {
  const bool on_pty = launch.pty_slave >= 0;
  Fd file;
  if (launch.is_leader() && !launch.spec.settings.input.empty()) {
    const std::string path = launch.spec.origin->Resolve(launch.paths->input);
    file = on_pty ? OpenForTyping(path) : OpenSafely(path, O_RDONLY);
    if (S_ISDIR(FactsOf(file).st_mode)) {
      file.Close();
      errno = EISDIR;
    }
    if (!file ||
        (on_pty && !SendDescriptor(channel, SentFile::kInput, file.get()))) {
      return SystemError("cannot open the input ",
                         Quoted(launch.spec.settings.input));
    }
  }
  const int input = on_pty ? launch.pty_slave : file.get();
  if (input >= 0 && dup2(input, STDIN_FILENO) < 0)
    return SystemError("cannot redirect the input");
  return absl::OkStatus();
}

absl::Status SetUpOutputs(const Launch& launch, int channel) {
  const JobSpec& spec = launch.spec;
  const bool on_pty = launch.pty_slave >= 0;
  Fd output_file;
  Fd error_file;
  if (!spec.settings.output.empty()) {
    const std::string path = spec.origin->Resolve(launch.paths->output);
    output_file = OpenForOutput(launch, path, on_pty);
    if (!output_file || (on_pty && !SendDescriptor(channel, SentFile::kOutput,
                                                   output_file.get()))) {
      return SystemError("cannot open the output ",
                         Quoted(spec.settings.output));
    }
  }
  if (!spec.settings.error_output.empty()) {
    const std::string path = spec.origin->Resolve(launch.paths->error_output);
    error_file = OpenForOutput(launch, path, /*for_pty=*/false);
    if (!error_file)
      return SystemError("cannot open the error output ",
                         Quoted(spec.settings.error_output));
  }
  const int both = on_pty ? launch.pty_slave : output_file.get();
  const auto redirect = [both](int fd, int file, int otherwise) {
    if (file < 0) file = both >= 0 ? both : otherwise;
    return file == fd || dup2(file, fd) >= 0;
  };
  if (!redirect(STDOUT_FILENO, -1, launch.output) ||
      !redirect(STDERR_FILENO, error_file.get(), launch.errors)) {
    return SystemError("cannot redirect the output");
  }
  return absl::OkStatus();
}

}  // namespace

// A job that opens /dev/stdout would empty a file, and cannot open a socket.
bool CanShare(int fd, const JobSpec& spec) {
  if (S_ISCHR(FactsOf(fd).st_mode) &&
      (isatty(fd) == 0 || spec.traits.shares_session)) {
    return true;
  }
  return (!spec.identity.account || IsAnonymousPipe(fd)) && OpenAgain(fd);
}

void ShareStreams(const Launch& launch) {
  const JobSpec& spec = launch.spec;
  if (launch.captured_output >= 0) return;
  // Only the main job's leader keeps the open files that foster was given.
  if (spec.origin->several_jobs ? !launch.StaysInSession()
                                : !launch.is_leader()) {
    for (const int fd : {launch.output, launch.errors}) {
      if (const Fd own = OpenAgain(fd))
        dup3(own.get(), fd, fd > STDERR_FILENO ? O_CLOEXEC : 0);
    }
  }
  // Opening /dev/stdout checks the owner of what is behind it, which is root. A
  // job beside others may also change its user by itself, as with gosu.
  const auto& account = spec.identity.account;
  if (!account && !spec.origin->several_jobs && !spec.prefixes_lines) return;
  for (const int fd :
       {STDIN_FILENO, launch.output, launch.errors, launch.pty_slave}) {
    // foster's terminal can have only one owner, which is the main job's user.
    const bool may_own = fd > STDERR_FILENO || spec.traits.shares_session;
    // Only a process that holds an anonymous pipe has a path to it.
    const bool gives = IsAnonymousPipe(fd) ? fchmod(fd, 0666) != 0
                                           : may_own && TerminalOwner(fd);
    if (gives && account) TryToGive(fd, account->uid);
  }
}

absl::Status SetUpStreams(const Launch& launch, int channel) {
  if (launch.captured_output >= 0) return absl::OkStatus();
  RETURN_IF_ERROR(SetUpInput(launch, channel));
  return SetUpOutputs(launch, channel);
}

std::function<void()> KeepTerminalOwner() {
  std::vector<std::pair<int, uid_t>> owners;
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (const auto user = TerminalOwner(fd)) owners.emplace_back(fd, *user);
  }
  return [owners] {
    for (const auto& [fd, user] : owners) TryToGive(fd, user);
  };
}

}  // namespace foster
