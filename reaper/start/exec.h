// Replaces this process with a command, or says truly why it cannot.
#pragma once

#include <string>

#include "config/sources/environment.h"
#include "config/text/words.h"

namespace foster {

inline constexpr int kExitFosterError = 125;
inline constexpr int kExitCannotRun = 126;
inline constexpr int kExitNotFound = 127;

struct StartFailure {
  int status = kExitFosterError;
  std::string message;
};

// Searches the PATH of `environment`, as execvp does. Returns only on failure.
StartFailure Exec(const Words& argv, Environment environment);

}  // namespace foster
