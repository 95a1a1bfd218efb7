// What a job's role means for how it is run. The reaper sees only these facts.
#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "config/settings.h"

namespace foster {

struct JobTraits {
  std::string log_prefix;
  // It stays in foster's session, with foster's stdin and terminal.
  bool shares_session = false;
  // It gets foster's further descriptors, and socket activation with them.
  bool inherits_descriptors = false;
  // A leader that dies of a forwarded signal or of Ctrl-C was asked to stop.
  bool signal_death_is_stop = false;
  // A signal that it sends to its parent is meant for the init.
  bool parent_is_init = false;
  // What a oneshot that has succeeded leaves runs on until the stop.
  bool keeps_leftovers = false;
};

inline JobTraits TraitsOf(const JobSettings& job) {
  switch (job.role) {
    case JobRole::kMain:
      return {.shares_session = true,
              .inherits_descriptors = true,
              .signal_death_is_stop = true,
              .parent_is_init = true};
    case JobRole::kFile:
    case JobRole::kSpawned:
      return {.log_prefix = absl::StrCat("job ", job.name, ": "),
              .keeps_leftovers = job.role == JobRole::kFile && !job.essential};
    case JobRole::kRepeated:
      break;
  }
  return {};
}

}  // namespace foster
