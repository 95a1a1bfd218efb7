// The last things that foster does, once its jobs have ended.
#pragma once

#include <string>

#include "absl/time/time.h"
#include "reaper/keeper/job_runner.h"

namespace foster {

// Lets the children that foster had at its start finish. A `tee` on its stdout
// ends only when that closes.
void AwaitBystanders(const JobRunner& runner, absl::Time deadline);

// As PID 1: asks whatever entered the namespace to end, before the kernel
// kills it.
void SweepNamespace(absl::Time deadline);

inline constexpr absl::Duration kNamespaceGrace = absl::Seconds(2);

}  // namespace foster
