// What becomes of a run's files and output when it has ended.
#pragma once

#include <string>

#include "init/repeat/record.h"

namespace foster {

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
