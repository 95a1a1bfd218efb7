#include "tests/container/isolation.h"

#include <filesystem>

namespace foster {
namespace {

const std::string kIsolate = SOURCE_DIRECTORY "/tests/container/isolate.sh";

}  // namespace

bool Isolation::CanMakeCgroups() {
  static const bool can = Shell(kIsolate + " possible").status == 0;
  return can;
}

Isolation::Isolation(Words argv, JailOptions options, const TempDirectory& home)
    : cgroup_name_(std::filesystem::path(home.path()).filename()) {
  if (CanMakeCgroups())
    argv.insert(argv.begin(), {kIsolate, "enter", cgroup_name_});
  // As PID 1 the engine would get a LastCallTrap, which its containers inherit.
  options.mode = Mode::kSubreaper;
  options.private_network = true;
  sandbox_.emplace(argv, options, home);
}

Isolation::~Isolation() {
  sandbox_.reset();
  if (!CanMakeCgroups()) return;
  // The kernel takes a moment to let go of the last processes.
  EXPECT_TRUE(Eventually([this] {
    return Shell(kIsolate + " remove " + cgroup_name_).status == 0;
  }));
}

}  // namespace foster
