// Turns the file's [Job NAME] sections into the jobs that will run.
#pragma once

#include <vector>

#include "config/load.h"
#include "config/sources/file.h"

namespace foster {

// Fills the `file_jobs` and `left_out` of `config`, and adds to `errors`.
void LoadFileJobs(const std::vector<FileSection>& sections,
                  const Environment& environment, Config& config,
                  Words& errors);

}  // namespace foster
