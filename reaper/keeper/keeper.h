// A keeper: a fork of foster that runs the engine for one job. As a subreaper
// it adopts that job's orphans and nobody else's.
#pragma once

#include "reaper/os/fd.h"
#include "reaper/spawn/job_spec.h"

namespace foster {

// Call it right after the fork. `output` replaces stdout and stderr, unless -1.
[[noreturn]] void RunKeeper(const JobSpec& spec, Fd socket, int output);

}  // namespace foster
