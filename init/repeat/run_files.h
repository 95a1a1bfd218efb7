// The directories that runs work in, and what is kept of them.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "init/repeat/record.h"
#include "reaper/identity/identity.h"

namespace foster {

// A new directory below `parent`. Others may pass through it, but they can
// neither list it nor find its name.
absl::StatusOr<std::string> MakeScratchRoot(const std::string& parent);
void RemoveScratchRoot(const std::string& root);

// It has the mode of /tmp, since a run may change its user. If the directory
// `spare` exists, that is renamed, which on a disk is far quicker.
absl::Status MakeRunDirectory(const std::string& path, const std::string& spare,
                              const Identity& owner);

struct RunRemains {
  std::string directory;
  std::string output;
  std::string pauses;
  std::string stop_log;  // With the stacks that a tool has fetched.
};

// Saves a bad run under `keep`, unless that is empty, and removes the run's
// directory unless that is empty. What goes wrong becomes the record's warning.
void TidyUp(const RunRemains& remains, const std::string& keep,
            RunRecord& record);

}  // namespace foster
