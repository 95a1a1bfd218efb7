// Finds the word of a command that a shell will read as its script.
#pragma once

#include "config/text/words.h"

namespace foster {

// Whether `word`, coming after `before`, is the script of `sh -c` or the like.
// The shell may stand behind a wrapper, as in `gosu app bash -ec`.
bool IsShellScript(const Words& before, absl::string_view word);

}  // namespace foster
