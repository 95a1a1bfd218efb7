// One setting as a flag, a variable or a line gave it, and how those add up.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "config/settings_table.h"

namespace foster {

struct Assignment {
  const Setting* setting;
  std::string value;
  std::string origin;  // "--linger", "FOSTER_LINGER", "app.conf:3: LingerSec".
  int file = 0;        // Which file of a directory gave it. A later one amends.
};

using Assignments = std::vector<Assignment>;

// Adds an assignment whose value no shell has split: a line of the file, or a
// variable. There, `Environment` holds several words.
absl::Status AddUnsplit(Assignment assignment, Assignments& source);

// Applies all that one source says, on top of the weaker sources.
absl::Status Apply(const Assignments& source, Settings& settings);

}  // namespace foster
