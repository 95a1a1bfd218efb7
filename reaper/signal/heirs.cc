#include "reaper/signal/heirs.h"

#include <csignal>

#include "absl/container/flat_hash_set.h"

namespace foster {

bool CanHeed(ProcessTable& table, pid_t pid, int signal) {
  constexpr SignalSet kNothingByDefault =
      SignalSet().Add(SIGWINCH).Add(SIGURG).Add(SIGCHLD).Add(SIGCONT);
  const std::optional<Disposition> status = table.Status(pid);
  // One that blocks it may read it from a signalfd.
  return !status || status->caught.Has(signal) || status->blocked.Has(signal) ||
         !(status->ignored.Has(signal) || kNothingByDefault.Has(signal));
}

std::vector<Heir> FindHeirs(ProcessTable& table, pid_t leader, int signal) {
  std::vector<Heir> heirs;
  absl::flat_hash_set<pid_t> passed_over;
  absl::flat_hash_set<pid_t> parents;
  for (const Process& process : table.FullSnapshot().processes) {
    if (process.IsZombie() ||
        (process.pid != leader && !passed_over.contains(process.ppid))) {
      continue;
    }
    parents.insert(process.ppid);
    const bool heeds = CanHeed(table, process.pid, signal);
    if (!heeds) passed_over.insert(process.pid);
    heirs.push_back({process, heeds ? signal : SIGTERM});
  }
  std::erase_if(heirs, [&parents](const Heir& heir) {
    return parents.contains(heir.process.pid);
  });
  return heirs;
}

}  // namespace foster
