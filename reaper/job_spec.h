// All that is needed to run one job.
#pragma once

#include <cstdint>

#include "config/settings.h"
#include "config/traits.h"
#include "reaper/identity/identity.h"
#include "reaper/origin.h"

namespace foster {

enum class LoggedReaps { kCrashes, kAll };  // All is tini's -w.

struct JobSpec {
  int64_t id = 0;
  JobSettings settings;
  Identity identity;
  JobTraits traits;
  const Origin* origin = nullptr;
  int foreground_terminal = -1;  // The job takes this terminal's foreground.
  // Where its client has made FIFOs for it, if it has one. It ends in a slash.
  std::string client_directory;
  bool prefixes_lines = false;  // LogPrefix.
  bool wants_events = false;
  LoggedReaps logged_reaps = LoggedReaps::kCrashes;
};

}  // namespace foster
