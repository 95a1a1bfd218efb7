// Fills in what a request takes from its client's environment. Pure.
#pragma once

#include "config/sources/environment.h"
#include "config/text/words.h"

namespace foster {

// Turns each `--env NAME` of a spawn or a run into `--env=NAME=VALUE`. One that
// `environment` lacks is dropped. Returns a warning for each of those.
Words FillInVariables(Words& request, const Environment& environment);

}  // namespace foster
