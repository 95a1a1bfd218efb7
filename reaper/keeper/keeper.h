// A keeper: a fork of foster that runs the engine for one job. As a subreaper
// it adopts that job's orphans and nobody else's.
#pragma once

#include <initializer_list>

#include "reaper/job_spec.h"
#include "reaper/os/fd.h"

namespace foster {

inline constexpr char kKeeperName[] = "foster-keeper";

// Turns a fresh fork into a keeper. Of foster's own descriptors, only `kept`
// stay open.
void BecomeKeeper(const JobSpec& spec, std::initializer_list<int> kept);

// What the init's keepers run, from the fork on.
[[noreturn]] void RunKeeper(const JobSpec& spec, Fd socket);

}  // namespace foster
