// One function for each parser. Each aborts if a property of its parser fails.
#pragma once

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace foster {

struct FuzzTarget {
  absl::string_view name;  // Its folder in corpus/ has the same.
  void (*run)(absl::string_view input);
};

absl::Span<const FuzzTarget> FuzzTargets();

}  // namespace foster
