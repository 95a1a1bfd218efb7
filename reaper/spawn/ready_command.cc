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
        last_[index_].start_failure =
            message.failure ? message.failure->message : "";
      }),
      readable_([this] { ReadOutput(); }),
      last_(spec.settings.ready_exec.size()) {}

bool ReadyCommand::Start(pid_t leader, size_t index) {
  index_ = index;
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) {
    last_[index_].start_failure =
        std::string(SystemError("cannot make a pipe").message());
    return false;
  }
  output_ = Fd(ends[0]);
  const Fd theirs(ends[1]);
  fcntl(output_.get(), F_SETFL, O_NONBLOCK);
  const absl::StatusOr<pid_t> pid =
      spawner_.Spawn({.spec = spec_,
                      .purpose = Launch::Purpose::kReadyExec,
                      .index = index,
                      .main_pid = leader,
                      .captured_output = theirs.get()});
  // The reason why the last attempt failed is kept until this one has begun.
  if (!pid.ok()) {
    last_[index_].start_failure = std::string(pid.status().message());
    return false;
  }
  pid_ = *pid;
  output_is_stale_ = true;
  readable_.Start(output_.get(), Watch::kReadable);
  return true;
}

void ReadyCommand::OnEnded(ExitStatus status) {
  pid_ = 0;
  last_[index_].status = status;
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
  // While the earlier ones pass again, the one that failed is the news.
  size_t shown = index_;
  while (shown + 1 < last_.size() && last_[shown].status.code == 0 &&
         last_[shown + 1].status.known()) {
    ++shown;
  }
  const Attempt& last = last_[shown];
  if (!last.start_failure.empty()) return "ReadyExec: " + last.start_failure;
  const bool runs = pid_ != 0 && shown == index_;
  std::string text = absl::StrCat(
      "ReadyExec ", Quoted(spec_.settings.ready_exec[shown].words[0]), " ",
      runs ? "is still running" : last.status.Describe());
  if (runs && last.status.known())
    absl::StrAppend(&text, ", and before that ", last.status.Describe());
  const absl::string_view output = absl::StripAsciiWhitespace(last.output);
  if (!output.empty())
    absl::StrAppend(&text, "; its last output: '", Printable(output), "'");
  return text;
}

bool ReadyCommand::ReadOutput() {
  char buffer[4096];
  const ssize_t size = read(output_.get(), buffer, sizeof buffer);
  if (size == 0) readable_.Stop();
  if (size <= 0) return false;
  std::string& kept = last_[index_].output;
  if (std::exchange(output_is_stale_, false)) kept.clear();
  kept.append(buffer, size);
  if (kept.size() > kKeptOutputBytes)
    kept.erase(0, kept.size() - kKeptOutputBytes);
  return true;
}

}  // namespace foster
