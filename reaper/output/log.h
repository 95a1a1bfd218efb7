// foster's messages: to stderr, and never at the cost of blocking.
#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace foster {

// A message shows if the verbosity is at least its level.
enum class Level { kError = -1, kWarning = 0, kVerbose = 1 };
inline constexpr int kSilent = -2;

void SetLogVerbosity(int verbosity);
bool LogShows(Level level);

// Each line of `text` gets the prefix "foster: ".
void LogText(Level level, absl::string_view text);

template <typename... Parts>
void Log(Level level, const Parts&... parts) {
  if (LogShows(level)) LogText(level, absl::StrCat(parts...));
}

// Gives a lagging reader a moment, then lets go of stderr.
void CloseLog(absl::Time deadline = absl::InfiniteFuture());

// Forgets the parent's queue.
void ResetLogAfterFork();

// For messages that others can cause without end.
class LimitedLog {
 public:
  void Warn(absl::string_view text);

 private:
  absl::Time window_end_ = absl::InfinitePast();
  int count_ = 0;
};

}  // namespace foster
