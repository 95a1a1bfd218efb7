// The text of --help, from the settings table. Pure.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace foster {

// `subcommand` is "" for foster itself.
std::string HelpText(absl::string_view subcommand);

}  // namespace foster
