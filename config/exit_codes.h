// The exit codes that foster makes up itself. Any other is a job's own.
#pragma once

namespace foster {

inline constexpr int kExitStrict = 123;
inline constexpr int kExitTimedOut = 124;
inline constexpr int kExitFosterError = 125;
inline constexpr int kExitCannotRun = 126;
inline constexpr int kExitNotFound = 127;

constexpr int ExitCodeForSignal(int signal) { return 128 + signal; }

}  // namespace foster
