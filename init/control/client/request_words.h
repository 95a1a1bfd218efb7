// Makes the words after `ctl` into the request that is sent. Pure.
#pragma once

#include "config/sources/environment.h"
#include "config/text/words.h"

namespace foster {

// Takes the options of `ctl` itself out of `request`, and returns them.
// It leaves alone the value of another option, the command, and all that
// follows an option that it does not know.
Words TakeOwnOptions(Words& request);

// Turns each `--env NAME` of a spawn or a run into `--env=NAME=VALUE`. One that
// `environment` lacks is dropped. Returns a warning for each of those.
Words FillInVariables(Words& request, const Environment& environment);

}  // namespace foster
