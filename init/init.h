// `foster [OPTIONS] COMMAND`: puts the parts together and runs them.
#pragma once

#include "config/sources/environment.h"
#include "config/sources/flags.h"

namespace foster {

absl::StatusOr<int> RunMain(const Flags& flags, const Environment& environment);

}  // namespace foster
