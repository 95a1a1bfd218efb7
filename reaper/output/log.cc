#include "reaper/output/log.h"

#include <unistd.h>

#include "absl/strings/str_split.h"
#include "reaper/os/clock.h"
#include "reaper/output/outlet.h"

namespace foster {
namespace {

constexpr size_t kLogQueueBytes = 64 << 10;

int log_verbosity = 0;
Outlet* log_outlet =
    nullptr;  // Made at the first message: most runs have none.

void ReportDropsOnceCaughtUp() {
  if (!log_outlet->idle()) return;
  if (const int64_t dropped = log_outlet->TakeDropped(); dropped > 0) {
    log_outlet->Write(absl::StrCat("foster: dropped ", dropped,
                                   " messages that stderr did not take\n"));
  }
}

}  // namespace

void SetLogVerbosity(int verbosity) { log_verbosity = verbosity; }

bool LogShows(Level level) { return log_verbosity >= static_cast<int>(level); }

void LogText(Level level, absl::string_view text) {
  if (!LogShows(level)) return;
  if (log_outlet == nullptr) {
    log_outlet = new Outlet(STDERR_FILENO, FdWriter::Sharing::kShared,
                            kLogQueueBytes, ReportDropsOnceCaughtUp);
  }
  std::string message;
  for (const absl::string_view line :
       absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    absl::StrAppend(&message, "foster: ", line, "\n");
  }
  log_outlet->Write(std::move(message), level == Level::kError ? Priority::kHigh
                                        : level == Level::kWarning
                                            ? Priority::kNormal
                                            : Priority::kLow);
  ReportDropsOnceCaughtUp();
}

void CloseLog(absl::Time deadline) {
  if (log_outlet != nullptr)
    log_outlet->Flush(absl::Milliseconds(100), deadline);
  delete std::exchange(log_outlet, nullptr);
  log_verbosity = kSilent;
}

void ResetLogAfterFork() { log_outlet = nullptr; }

void LimitedLog::Warn(absl::string_view text) {
  constexpr int kBurst = 20;
  constexpr int kWindowSeconds = 10;
  if (const absl::Time now = Now(); now >= window_end_) {
    window_end_ = now + absl::Seconds(kWindowSeconds);
    count_ = 0;
  }
  if (count_ > kBurst) return;
  if (++count_ <= kBurst) return LogText(Level::kWarning, text);
  Log(Level::kWarning, "more messages like that are left out for up to ",
      kWindowSeconds, "s");
}

}  // namespace foster
