#include "init/supervisor/departure.h"

#include <unistd.h>

#include <csignal>

#include "config/text/printable.h"
#include "reaper/os/files.h"
#include "reaper/output/log.h"

namespace foster {

void WriteTerminationLog(const std::string& path, absl::string_view reason) {
  if (path.empty() || reason.empty()) return;
  constexpr size_t kKubernetesLimit = 4096;
  reason = reason.substr(0, kKubernetesLimit);
  for (int cut = 0; cut < 3 && !IsUtf8(reason); ++cut) reason.remove_suffix(1);
  if (const absl::Status status = WriteFile(path, reason); !status.ok()) {
    Log(Level::kError, "--termination-log: ", status.message());
  }
}

void AwaitBystanders(const JobRunner& runner, absl::Duration patience) {
  if (!runner.HasBystanders()) return;
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    PointAtNull(fd);
  CloseInheritedDescriptors();
  RunLoopUntil([&runner] { return !runner.HasBystanders(); }, Now() + patience);
}

void SweepNamespace() {
  if (getpid() != 1 || kill(-1, SIGTERM) != 0) return;
  kill(-1, SIGCONT);
  // They are not our children, so nothing tells us when they end.
  const auto all_gone = [] { return kill(-1, 0) != 0; };
  const absl::Time deadline = Now() + kNamespaceGrace;
  while (!all_gone() && Now() < deadline) {
    RunLoopUntil(all_gone, std::min(deadline, Now() + absl::Milliseconds(5)));
  }
}

}  // namespace foster
