#include "reaper/streams/child_streams.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "config/text/printable.h"
#include "reaper/os/files.h"
#include "reaper/os/safe_path.h"
#include "reaper/os/start_channel.h"
#include "reaper/streams/stdio_owner.h"

namespace foster {
namespace {

// A FIFO that is open for writing too does not end with its first writer.
Fd OpenForTyping(const std::string& path) {
  Fd file = OpenSafely(path, O_RDONLY | O_NONBLOCK);
  if (!file || !IsFifo(file)) return file;
  Fd both_ends = OpenSafely(path, O_RDWR | O_NONBLOCK);
  return both_ends && IsFifo(both_ends) ? std::move(both_ends)
                                        : std::move(file);
}

Fd OpenForOutput(const Launch& launch, const std::string& path) {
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
    const std::string path =
        launch.spec.origin->Resolve(launch.spec.settings.input);
    file = on_pty ? OpenForTyping(path) : OpenSafely(path, O_RDONLY);
    if (S_ISDIR(FactsOf(file).st_mode)) {
      file.Close();
      errno = EISDIR;
    }
    if (!file ||
        (on_pty && !SendDescriptor(channel, SentFile::kInput, file.get()))) {
      return SystemError("cannot open the input ", Quoted(path));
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
    const std::string path = spec.origin->Resolve(spec.settings.output);
    output_file = OpenForOutput(launch, path);
    if (!output_file || (on_pty && !SendDescriptor(channel, SentFile::kOutput,
                                                   output_file.get()))) {
      return SystemError("cannot open the output ", Quoted(path));
    }
  }
  if (!spec.settings.error_output.empty()) {
    const std::string path = spec.origin->Resolve(spec.settings.error_output);
    error_file = OpenForOutput(launch, path);
    if (!error_file)
      return SystemError("cannot open the error output ", Quoted(path));
  }
  const int output = on_pty ? launch.pty_slave : output_file.get();
  const int errors = error_file ? error_file.get() : output;
  if ((output >= 0 && dup2(output, STDOUT_FILENO) < 0) ||
      (errors >= 0 && dup2(errors, STDERR_FILENO) < 0)) {
    return SystemError("cannot redirect the output");
  }
  return absl::OkStatus();
}

}  // namespace

void ShareStreams(const Launch& launch) {
  if (const std::optional<Account>& account = launch.spec.identity.account) {
    HandStdioTo(account->uid);
    if (launch.pty_slave >= 0) HandStreamTo(launch.pty_slave, account->uid);
  }
}

absl::Status SetUpStreams(const Launch& launch, int channel) {
  if (launch.captured_output >= 0) return absl::OkStatus();
  RETURN_IF_ERROR(SetUpInput(launch, channel));
  return SetUpOutputs(launch, channel);
}

}  // namespace foster
