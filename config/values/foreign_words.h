// What to do in foster for the well-known words of systemd and supervisord that
// it lacks. Each function returns "" for any other word.
#pragma once

#include "absl/strings/string_view.h"

namespace foster {

absl::string_view AdviceForSystemdSection(absl::string_view title);
absl::string_view AdviceForSystemdKey(absl::string_view key);
absl::string_view AdviceForSystemdType(absl::string_view value);
absl::string_view AdviceForSystemdKillMode(absl::string_view value);

absl::string_view AdviceForSupervisordSection(absl::string_view title);
absl::string_view AdviceForSupervisordKey(absl::string_view key);
// For a `value` that holds one of its expressions, such as %(program_name)s.
absl::string_view AdviceForSupervisordValue(absl::string_view value);
// For a value of Output that would not name a file to the others.
absl::string_view AdviceForOutput(absl::string_view value);

// For one of foster's own keys that only a [Job NAME] takes, in [Main].
absl::string_view AdviceForMainKey(absl::string_view key);

}  // namespace foster
