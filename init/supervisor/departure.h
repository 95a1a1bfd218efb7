// The last things that foster does, once its jobs have ended.
#pragma once

#include <string>

#include "absl/time/time.h"
#include "reaper/keeper/job_runner.h"

namespace foster {

// Does nothing if either is empty.
void WriteTerminationLog(const std::string& path, absl::string_view reason);

// Lets the children that foster had at its start finish. A `tee` on its stdout
// ends only when that closes.
void AwaitBystanders(const JobRunner& runner, absl::Duration patience);

// As PID 1: asks whatever entered the namespace to end, before the kernel
// kills it.
void SweepNamespace();

inline constexpr absl::Duration kNamespaceGrace = absl::Seconds(2);

}  // namespace foster
