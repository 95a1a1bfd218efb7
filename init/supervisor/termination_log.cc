#include "init/supervisor/termination_log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "config/text/printable.h"
#include "reaper/os/files.h"
#include "reaper/output/log.h"

namespace foster {
namespace {

constexpr size_t kKubernetesLimit = 4096;

}  // namespace

TerminationLog::TerminationLog(std::string path) : path_(std::move(path)) {
  if (path_.empty()) return;
  struct stat file {};
  is_file_ = stat(path_.c_str(), &file) != 0 || S_ISREG(file.st_mode);
  known_ = at_start_ = Read();
}

void TerminationLog::Write(absl::string_view reason) {
  if (is_file_) Close(reason);
}

void TerminationLog::Close(absl::string_view reason) {
  if (path_.empty() || (reason.empty() && own_words_.empty())) return;
  TakeInJobsWords();
  // The job has filled the file, and foster has read only the start of it.
  if (jobs_words_.size() >= kKubernetesLimit) return;
  const bool mid_line =
      !reason.empty() && !jobs_words_.empty() && jobs_words_.back() != '\n';
  own_words_ = absl::StrCat(mid_line ? "\n" : "", reason)
                   .substr(0, kKubernetesLimit - jobs_words_.size());
  for (int cut = 0; cut < 3 && !IsUtf8(own_words_); ++cut)
    own_words_.pop_back();
  if (!own_words_.empty() || !jobs_words_.empty()) {
    Replace(jobs_words_ + own_words_);
  } else if (at_start_) {
    Replace(at_start_->text);
  } else {
    unlink(path_.c_str());
  }
}

std::optional<TerminationLog::Version> TerminationLog::Read() const {
  if (!is_file_) return std::nullopt;
  const Fd fd = Open(path_, O_RDONLY | O_NONBLOCK);
  struct stat file {};
  if (!fd || fstat(fd.get(), &file) != 0) return std::nullopt;
  Version version = {
      .written_ns = absl::ToUnixNanos(absl::TimeFromTimespec(file.st_mtim))};
  // Enough for a message that was appended to one of the largest size.
  ReadAll(fd.get(), 2 * kKubernetesLimit, version.text);
  return version;
}

void TerminationLog::TakeInJobsWords() {
  const std::optional<Version> now = Read();
  if (!now || now == known_) return;
  absl::string_view text = now->text;
  // If the job appended, what came before is from an earlier run.
  if (own_words_.empty() && at_start_ &&
      at_start_->text.size() <= kKubernetesLimit &&
      absl::EndsWith(at_start_->text, "\n") && text != at_start_->text) {
    absl::ConsumePrefix(&text, at_start_->text);
  }
  jobs_words_ = absl::StrReplaceAll(text, {{own_words_, ""}});
}

void TerminationLog::Replace(absl::string_view text) {
  if (const absl::Status status = WriteFile(path_, text); !status.ok()) {
    Log(Level::kError, "--termination-log: ", status.message());
  }
  known_ = Read();
}

}  // namespace foster
