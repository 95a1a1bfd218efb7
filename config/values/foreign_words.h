// What to do in foster for the well-known words of systemd and supervisord that
// it lacks.
#pragma once

#include "absl/strings/string_view.h"

namespace foster {

enum class Foreign {
  kSystemdSection,
  kSystemdKey,
  kSystemdType,
  kSystemdKillMode,
  kSupervisordSection,
  kSupervisordKey,
  kSupervisordValue,  // It holds an expression, such as %(program_name)s.
  kOutput,            // A value of Output that names no file to the others.
  kMainKey,           // A key that only a [Job NAME] takes, in [Main].
};

// "" if `word` is not one of that kind.
absl::string_view AdviceFor(Foreign kind, absl::string_view word);

}  // namespace foster
