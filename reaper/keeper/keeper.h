// A keeper: a fork of foster that runs the engine for one job. As a subreaper
// it adopts that job's orphans and nobody else's.
#pragma once

#include "reaper/keeper/keeper_hook.h"
#include "reaper/os/fd.h"
#include "reaper/spawn/job_spec.h"

namespace foster {

// Call it right after the fork. With `make_hook` set, a keeper whose job has
// ended empty stays, and runs `spec` again for each id that it is sent.
[[noreturn]] void RunKeeper(const JobSpec& spec, Fd socket,
                            const HookMaker& make_hook);

}  // namespace foster
