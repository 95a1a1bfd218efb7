#include "reaper/spawn/ready_command.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "absl/strings/ascii.h"
#include "config/text/printable.h"
#include "reaper/os/files.h"

namespace foster {
namespace {

constexpr size_t kKeptOutputBytes = 512;
// Enough to empty a pipe, though what the check left behind may keep writing.
constexpr int kMostReadsAtEnd = 16;

}  // namespace

ReadyCommand::ReadyCommand(const JobSpec& spec)
    : spec_(spec),
      spawner_([this](const StartMessage& message) {
        start_failure_ = message.failure ? message.failure->message : "";
      }),
      readable_([this] { ReadOutput(); }) {}

bool ReadyCommand::Start(pid_t leader) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) {
    start_failure_ = std::string(SystemError("cannot make a pipe").message());
    return false;
  }
  output_ = Fd(ends[0]);
  const Fd theirs(ends[1]);
  fcntl(output_.get(), F_SETFL, O_NONBLOCK);
  const absl::StatusOr<pid_t> pid =
      spawner_.Spawn({.spec = spec_,
                      .purpose = Launch::Purpose::kReadyExec,
                      .main_pid = leader,
                      .captured_output = theirs.get()});
  // The reason why the last attempt failed is kept until this one has begun.
  if (!pid.ok()) {
    start_failure_ = std::string(pid.status().message());
    return false;
  }
  pid_ = *pid;
  output_is_stale_ = true;
  readable_.Start(output_.get(), Watch::kReadable);
  return true;
}

void ReadyCommand::OnEnded(ExitStatus status) {
  pid_ = 0;
  last_status_ = status;
  spawner_.Poll();
  for (int reads = 0; reads < kMostReadsAtEnd && ReadOutput();) ++reads;
  readable_.Stop();
  output_.Close();
}

void ReadyCommand::Cancel() {
  if (pid_ == 0) return;
  killed_one_ = true;
  // It may not have made its group yet.
  kill(pid_, SIGKILL);
  kill(-pid_, SIGKILL);
}

std::string ReadyCommand::Describe() const {
  if (!start_failure_.empty()) return "ReadyExec: " + start_failure_;
  std::string text = absl::StrCat(
      "ReadyExec ", Quoted(QuoteWords(spec_.settings.ready_exec[0].words)), " ",
      pid_ != 0 ? "is still running" : last_status_.Describe());
  if (pid_ != 0 && last_status_.known())
    absl::StrAppend(&text, ", and before that ", last_status_.Describe());
  const absl::string_view output = absl::StripAsciiWhitespace(last_output_);
  if (!output.empty())
    absl::StrAppend(&text, "; its last output: '", Printable(output), "'");
  return text;
}

bool ReadyCommand::ReadOutput() {
  char buffer[4096];
  const ssize_t size = read(output_.get(), buffer, sizeof buffer);
  if (size == 0) readable_.Stop();
  if (size <= 0) return false;
  if (std::exchange(output_is_stale_, false)) last_output_.clear();
  last_output_.append(buffer, size);
  if (last_output_.size() > kKeptOutputBytes)
    last_output_.erase(0, last_output_.size() - kKeptOutputBytes);
  return true;
}

}  // namespace foster
