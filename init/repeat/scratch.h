// The directories that runs work in.
#pragma once

#include <string>

#include "absl/status/statusor.h"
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

// Removes `path` and all below it. It follows no link, and enters no mount.
absl::Status RemoveTree(const std::string& path);

// The same, but it all goes to the new path `target`. On another filesystem,
// that gets the directories, plain files and links.
absl::Status MoveTree(const std::string& path, const std::string& target);

}  // namespace foster
