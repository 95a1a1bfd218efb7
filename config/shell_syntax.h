// Finds what was written for a shell, in places where no shell will read it.
// Each function returns the rest of a warning that starts with the key, or "".
#pragma once

#include <string>

#include "config/settings.h"
#include "config/sources/environment.h"

namespace foster {

std::string UnreadShellSyntax(const CommandLine& command);

// A `${NAME}` in a shell's script that foster would replace with nothing.
std::string EmptiedShellVariable(const CommandLine& command,
                                 const JobSettings& job,
                                 const Environment& environment);

// For the NAME=VALUE entries of Environment.
std::string UnexpandedValue(const Words& entries);

}  // namespace foster
