#include "reaper/spawn/spawner.h"

#include <sys/socket.h>
#include <unistd.h>

#include "reaper/os/files.h"

namespace foster {

Spawner::Spawner(Listener listener)
    : listener_(std::move(listener)), watch_([this] { Poll(); }) {}

absl::StatusOr<pid_t> Spawner::Spawn(const Launch& launch) {
  JobEnvironment environment(launch);
  // Each page that the child writes to must be copied, so do this here if it
  // cannot block. The child meets the same error, and reports it.
  if (launch.spec.settings.environment_files.empty())
    environment.Complete().IgnoreError();

  absl::StatusOr<FdPair> channel = MakeSocketPair(SOCK_SEQPACKET);
  if (!channel.ok()) return channel.status();
  // Not vfork: even the exec can block, and a stop must still work then.
  const pid_t pid = fork();
  if (pid < 0) return SystemError("cannot fork");
  if (pid == 0) {
    const StartFailure failure =
        BecomeCommand(launch, environment, channel->theirs.get());
    SendFailure(channel->theirs.get(), failure);
    _exit(failure.status);
  }
  // Parent and child both make the group, so it exists whichever runs first.
  if (launch.StaysInSession()) setpgid(pid, pid);
  watch_.Stop();
  channel_ = std::move(channel->ours);
  watch_.Start(channel_.get(), Watch::kReadable);
  return pid;
}

void Spawner::Poll() {
  while (channel_) {
    std::optional<StartMessage> message = ReceiveStartMessage(channel_.get());
    if (!message) return;
    if (message->closed || message->failure) {
      watch_.Stop();
      channel_.Close();
    }
    listener_(*std::move(message));
  }
}

}  // namespace foster
