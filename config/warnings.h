// Finds settings that have no effect, where that does no harm.
// Each warning is one line that names the setting and the remedy.
#pragma once

#include "config/load.h"
#include "config/settings.h"
#include "config/sources/environment.h"

namespace foster {

// For a job of the file, or one that a request spawns.
Words JobWarnings(const JobSettings& job);

// For foster as an init, and for `check`.
Words ConfigWarnings(const Config& config, const Environment& environment);

Words RepeatWarnings(const Settings& settings, const Environment& environment);

}  // namespace foster
