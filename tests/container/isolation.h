// Runs a container engine where it cannot touch the host: see isolate.sh.
#pragma once

#include <optional>
#include <string>

#include "tests/support/sandbox.h"

namespace foster {

class Isolation {
 public:
  // Whether the host lets an engine have cgroups of its own, with the memory
  // controller. If not, it gets only the PID, mount and network namespaces.
  static bool CanMakeCgroups();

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
