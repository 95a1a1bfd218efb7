#include "reaper/spawn/spawner.h"

#include <sys/socket.h>
#include <unistd.h>

#include "reaper/os/files.h"

namespace foster {
namespace {

const CommandLine& CommandOf(const Launch& launch) {
  switch (launch.purpose) {
    case Launch::Purpose::kExecStop:
      return launch.spec.settings.exec_stop[launch.index];
    case Launch::Purpose::kReadyExec:
      return launch.spec.settings.ready_exec[launch.index];
    case Launch::Purpose::kLeader:
      break;
  }
  return launch.spec.settings.command;
}

}  // namespace

Spawner::Spawner(Listener listener)
    : listener_(std::move(listener)), watch_([this] { Poll(); }) {}

absl::StatusOr<pid_t> Spawner::Spawn(const Launch& launch) {
  const JobSpec& spec = launch.spec;
  JobEnvironment environment(*spec.origin, spec.settings, spec.identity);
  if (!launch.is_leader()) environment.Unset("MAINPID");
  if (launch.main_pid > 0) {
    environment.Set("MAINPID", absl::StrCat(launch.main_pid));
  }
  const Program program(environment.Expand(CommandOf(launch)),
                        environment.entries());

  absl::StatusOr<FdPair> channel = MakeSocketPair(SOCK_SEQPACKET);
  if (!channel.ok()) return channel.status();
  // Not vfork: even the exec can block, and a stop must still work then.
  const pid_t pid = fork();
  if (pid < 0) return SystemError("cannot fork");
  if (pid == 0) {
    const StartFailure failure =
        BecomeCommand(launch, environment, program, channel->theirs.get());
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
