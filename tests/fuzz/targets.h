// One function for each parser. Each aborts if a property of its parser fails.
#pragma once

#include <cstdlib>
#include <initializer_list>
#include <vector>

#include "absl/strings/string_view.h"

namespace foster {

struct FuzzTarget {
  absl::string_view name;  // Its folder in corpus/ has the same.
  void (*run)(absl::string_view input);
};

inline std::vector<FuzzTarget>& FuzzTargets() {
  static std::vector<FuzzTarget> targets;
  return targets;
}

// Each *_targets.cc has one of these.
struct AddFuzzTargets {
  AddFuzzTargets(std::initializer_list<FuzzTarget> targets) {
    FuzzTargets().insert(FuzzTargets().end(), targets);
  }
};

inline void Require(bool holds) {
  if (!holds) abort();
}

}  // namespace foster
