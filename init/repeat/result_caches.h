// Some test runners replay an earlier pass and run nothing. That is no pass.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "reaper/job_spec.h"

namespace foster {

// Gives -count=1 to every `go test` of the job. It may write in `scratch`.
absl::Status TurnOffGoTestCache(const std::string& scratch, JobSpec& spec);

// If `line` of a run's output tells of a cached result, how to make the tests
// run. Otherwise "". Pure.
absl::string_view RemedyForCachedResult(absl::string_view line);

// Whether `output` is all of a make that found nothing to do. Pure.
bool MakeDidNothing(const Words& command, absl::string_view output);

}  // namespace foster
