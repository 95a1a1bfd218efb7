// What this binary is, and what is in it.
#pragma once

#include <string>

namespace foster {

// "foster 1.2.3". With `libraries`, a line follows for each that is linked in.
std::string VersionText(bool libraries);

}  // namespace foster
