// The report of `foster repeat`, for people and for programs. Pure.
#pragma once

#include <string>

#include "config/sources/flags.h"
#include "init/repeat/tally.h"

namespace foster {

// `flags` are repeat's own, from which the command to try a run again is made.
std::string ReportText(const Tally& tally, const RepeatSettings& repeat,
                       const Flags& flags, absl::Duration elapsed);

std::string ReportJson(const Tally& tally, const RepeatSettings& repeat);

// "2 hang, 0 fail, 0 leak, 98 pass".
std::string CountsText(const Tally& tally);

}  // namespace foster
