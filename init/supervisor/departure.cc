#include "init/supervisor/departure.h"

#include <unistd.h>

#include <csignal>

#include "reaper/os/files.h"

namespace foster {

void AwaitBystanders(const JobRunner& runner, absl::Time deadline) {
  if (!runner.HasBystanders()) return;
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    PointAtNull(fd);
  CloseInheritedDescriptors();
  RunLoopUntil([&runner] { return !runner.HasBystanders(); }, deadline);
}

void SweepNamespace(absl::Time deadline) {
  if (getpid() != 1 || kill(-1, SIGTERM) != 0) return;
  kill(-1, SIGCONT);
  // They are not our children, so nothing tells us when they end.
  const auto all_gone = [] { return kill(-1, 0) != 0; };
  while (!all_gone() && Now() < deadline) {
    RunLoopUntil(all_gone, std::min(deadline, Now() + absl::Milliseconds(5)));
  }
}

}  // namespace foster
