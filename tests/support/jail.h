// Starts a program in PID and mount namespaces of its own, so that it can be
// PID 1, can signal nobody outside, and takes all that it started with it.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "config/text/words.h"
#include "tests/support/host.h"

namespace foster {

enum class Mode { kPid1, kSubreaper };

enum class ProcMount { kOwn, kNone, kForeign };

struct JailOptions {
  Mode mode = Mode::kPid1;
  ProcMount proc = ProcMount::kOwn;
  Words environment;
  bool private_network = false;  // With only a loopback, which is up.
  bool terminal = false;         // As stdio, and as the controlling terminal.
  bool needs_pidfds = false;     // $FOSTER_TEST_SECCOMP then refuses nothing.
  std::function<void()> before_exec;
};

// The descriptors that become 0 to 3 inside; -1 leaves one closed.
using JailDescriptors = std::vector<int>;

bool CanMakeNamespaces();
// The reason to skip a test when it is false.
inline constexpr char kNamespacesNeed[] =
    "it needs root or unprivileged user namespaces (on Ubuntu, sysctl "
    "kernel.apparmor_restrict_unprivileged_userns=0)";

// As exec takes it.
std::vector<char*> PointersTo(const Words& argv);

// Returns the pid of the namespace's first process. In subreaper mode that is a
// stand-in, which writes the program's wait status to `status_fd` and stays.
// As PID 1, the program gets a LastCallTrap through `status_fd`, unless -1.
// Inside, `foster` and `victim` are on the PATH and `home` is the directory.
pid_t StartInJail(const Words& argv, const JailOptions& options,
                  const TempDirectory& home, const JailDescriptors& descriptors,
                  int status_fd);

// Makes these system calls fail with `error`, here and in all descendants.
void RefuseSystemCalls(const std::vector<int>& numbers, int error);

}  // namespace foster
