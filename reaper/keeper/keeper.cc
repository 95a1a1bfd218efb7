#include "reaper/keeper/keeper.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <tuple>

#include "reaper/job/engine.h"
#include "reaper/keeper/owner_link.h"
#include "reaper/keeper/signal_sorter.h"

namespace foster {

void BecomeKeeper(const JobSpec& spec, std::initializer_list<int> kept) {
  ResetLoopAfterFork();
  ResetLogAfterFork();
  UnreapedHelpers().clear();
  CloseOwnedDescriptorsExcept(kept);
  if (!spec.traits.inherits_descriptors) CloseInheritedDescriptors();
  // A KILL of foster's group must leave the keeper to clean up.
  setpgid(0, 0);
  prctl(PR_SET_NAME, kKeeperName, 0, 0, 0);
  BecomeSubreaper().IgnoreError();  // foster has tried it too, and warned.
}

void RunKeeper(const JobSpec& spec, Fd socket) {
  BecomeKeeper(spec, {socket.get()});
  std::optional<Engine> engine;
  OwnerLink owner(std::move(socket),
                  [&](const Command& command) { engine->OnCommand(command); });
  engine.emplace(spec, [&](Report report) { owner.Send(std::move(report)); });
  // A signal from the main job to its parent is meant for foster. One from an
  // outsider, such as pkill, has reached foster directly too, and is dropped.
  SignalSorter signals(*engine, [&](int signal, pid_t sender) {
    if (spec.traits.parent_is_init && !owner.ended() &&
        !IsKnownOutsider(sender))
      owner.Send(report::ParentSignalled{signal, sender});
  });
  const absl::Status status = signals.Open();
  status.ok() ? engine->Start() : engine->FailToStart(status);
  // Holding these would keep a pipe from its end and a volume from unmounting.
  if (spec.traits.inherits_descriptors) CloseInheritedDescriptors();
  std::ignore = chdir("/");
  owner.RunToEnd();
  _exit(0);
}

}  // namespace foster
