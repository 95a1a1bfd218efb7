#include "init/supervisor/termination_log.h"

#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "config/text/printable.h"
#include "reaper/os/files.h"
#include "reaper/os/safe_path.h"
#include "reaper/output/log.h"

namespace foster {
namespace {

constexpr size_t kKubernetesLimit = 4096;
// A larger file could not be put back whole, so it gets no early reason.
constexpr size_t kLargestRemembered = 1 << 20;

void LogFailure(const absl::Status& status) {
  if (!status.ok()) Log(Level::kError, "--termination-log: ", status.message());
}

}  // namespace

TerminationLog::TerminationLog(std::string path) : path_(std::move(path)) {
  if (path_.empty()) return;
  // To open a FIFO for reading would wake its writer.
  if (!S_ISREG(FactsOf(OpenSafely(path_, O_PATH)).st_mode)) return;
  memory_.file = OpenSafely(path_, O_RDONLY | O_NONBLOCK);
  memory_.known = memory_.at_start = Read(memory_.file);
}

void TerminationLog::Write(absl::string_view reason) {
  if (path_.empty()) return;
  // What goes to a pipe or a terminal cannot be taken back.
  const Fd file = OpenSafely(path_, O_PATH);
  if (!file || S_ISREG(FactsOf(file).st_mode)) LogFailure(Put(reason, true));
}

void TerminationLog::Close(absl::string_view reason) {
  if (!path_.empty() && (!reason.empty() || has_written_))
    LogFailure(Put(reason, false));
}

TerminationLog::Version TerminationLog::Read(const Fd& file) {
  const struct stat facts = FactsOf(file);
  Version version = {
      .written_ns = absl::ToUnixNanos(absl::TimeFromTimespec(facts.st_mtim))};
  if (S_ISREG(facts.st_mode) && lseek(file.get(), 0, SEEK_SET) == 0)
    ReadAll(file.get(), kLargestRemembered + 1, version.text);
  return version;
}

absl::Status TerminationLog::Put(absl::string_view reason,
                                 bool may_be_taken_back) {
  const bool existed = static_cast<bool>(OpenSafely(path_, O_PATH));
  if (!existed && reason.empty()) return absl::OkStatus();
  // Not waiting for a FIFO's reader keeps the exit on time.
  const Fd file = OpenSafely(path_, O_WRONLY | O_CREAT | O_NONBLOCK);
  if (!file) return SystemError("cannot write ", Quoted(path_));
  const struct stat facts = FactsOf(file);
  const bool is_plain = S_ISREG(facts.st_mode);
  if (is_plain && !IsSameFile(facts, FactsOf(memory_.file))) {
    memory_ = {.file = OpenSafely(path_, O_RDONLY | O_NONBLOCK),
               .made_here = !existed};
  }
  if (!IsSameFile(facts, FactsOf(memory_.file))) memory_ = {};

  const Version now = Read(memory_.file);
  if (may_be_taken_back && now.text.size() > kLargestRemembered)
    return absl::OkStatus();
  if (now != memory_.known) TakeInJobsWords(now);
  const std::string& jobs_words = memory_.jobs_words;
  if (jobs_words.size() >= kKubernetesLimit) return absl::OkStatus();

  const bool mid_line =
      !reason.empty() && !jobs_words.empty() && jobs_words.back() != '\n';
  std::string& own_words = memory_.own_words;
  own_words = absl::StrCat(mid_line ? "\n" : "", reason)
                  .substr(0, kKubernetesLimit - jobs_words.size());
  for (int cut = 0; cut < 3 && !IsUtf8(own_words); ++cut) own_words.pop_back();
  const std::string text = jobs_words + own_words;
  has_written_ = true;
  if (text.empty() && memory_.made_here) {
    RemoveFile(path_);
  } else if ((is_plain && ftruncate(file.get(), 0) != 0) ||
             !WriteAll(file.get(),
                       text.empty() ? memory_.at_start.text : text)) {
    return SystemError("cannot write ", Quoted(path_));
  }
  memory_.known = Read(memory_.file);
  return absl::OkStatus();
}

void TerminationLog::TakeInJobsWords(const Version& now) {
  absl::string_view text = now.text;
  const std::string& before = memory_.at_start.text;
  // If the job appended, what came before is from an earlier run.
  if (memory_.own_words.empty() && before.size() <= kKubernetesLimit &&
      absl::EndsWith(before, "\n") && text != before) {
    absl::ConsumePrefix(&text, before);
  }
  memory_.jobs_words = absl::StrReplaceAll(text, {{memory_.own_words, ""}});
}

}  // namespace foster
