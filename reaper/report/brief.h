// What an engine says of its job without a helper, in a few milliseconds.
#pragma once

#include <string>
#include <vector>

#include "reaper/report/question.h"

namespace foster {

// `comm` up to its first blank. A process that sets its title often sets this
// name too, and the rest of it may then be an argument.
absl::string_view ShownName(absl::string_view comm);

// "sleep[41]".
std::string NameAndPid(absl::string_view comm, pid_t pid);

// Those of `roots` and their descendants that live, as far as time allows.
Snapshot LivingProcesses(const std::vector<pid_t>& roots);

// Names, states and who ignores the signal. `why` says why there is no more.
Answer Brief(const Question& question, absl::string_view why);

}  // namespace foster
