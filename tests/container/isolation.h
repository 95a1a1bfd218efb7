// Runs a container engine where it cannot touch the host: see isolate.sh.
#pragma once

#include <optional>
#include <string>

#include "tests/support/sandbox.h"

namespace foster {

class Isolation {
 public:
  // Only there can an engine be given cgroups of its own. Elsewhere it gets
  // just the PID, mount and network namespaces.
  static bool HasCgroupV1();

  Isolation(Words argv, JailOptions options, const TempDirectory& home);
  Isolation(const Isolation&) = delete;
  Isolation& operator=(const Isolation&) = delete;
  // Kills all that the engine started, and removes its cgroups.
  ~Isolation();

  Sandbox& sandbox() { return sandbox_.value(); }

 private:
  std::string cgroup_name_;
  std::optional<Sandbox> sandbox_;
};

}  // namespace foster
