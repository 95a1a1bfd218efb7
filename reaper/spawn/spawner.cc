#include "reaper/spawn/spawner.h"

#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <tuple>

#include "config/text/printable.h"
#include "reaper/os/files.h"
#include "reaper/os/signal_inbox.h"
#include "reaper/spawn/job_environment.h"
#include "reaper/streams/child_streams.h"

namespace foster {
namespace {

absl::Status TakePlace(const Launch& launch) {
  if (launch.StaysInSession()) {
    if (setpgid(0, 0) != 0) return SystemError("cannot make a process group");
    // TTOU is still blocked, so this works from the background.
    if (launch.spec.foreground_terminal >= 0) {
      tcsetpgrp(launch.spec.foreground_terminal, getpid());
    }
    return absl::OkStatus();
  }
  if (setsid() < 0) return SystemError("cannot make a session");
  if (launch.pty_slave >= 0 && ioctl(launch.pty_slave, TIOCSCTTY, 0) != 0)
    return SystemError("cannot take the PTY");
  // stdin stays open only for a main job with Input, which may be /dev/stdin.
  if (!launch.is_leader() || !launch.spec.traits.shares_session ||
      launch.spec.settings.input.empty()) {
    PointAtNull(STDIN_FILENO);
  }
  if (launch.captured_output >= 0) {
    dup2(launch.captured_output, STDOUT_FILENO);
    dup2(launch.captured_output, STDERR_FILENO);
  }
  return absl::OkStatus();
}

void ResetSignals() {
  for (int signal = 1; signal <= kLastSignal; ++signal) {
    RestoreDefaultAction(signal);
  }
  SetSignalMask({});
}

absl::Status SetUp(Launch launch, JobEnvironment& environment, int channel) {
  const JobSpec& spec = launch.spec;
  const Origin& origin = *spec.origin;
  RETURN_IF_ERROR(TakePlace(launch));
  ResetSignals();
  // foster may have moved to / by now. The main job starts before it does.
  if (!(launch.is_leader() && spec.traits.shares_session)) {
    std::ignore = chdir(origin.directory.c_str());
  }
  ShareStreams(launch);
  RETURN_IF_ERROR(environment.FindFiles());
  RETURN_IF_ERROR(AssumeIdentity(spec.identity));
  RETURN_IF_ERROR(environment.Complete());
  launch.paths = &environment.paths();
  RETURN_IF_ERROR(SetUpStreams(launch, channel));
  const std::string workdir = origin.Resolve(launch.paths->workdir);
  if (!workdir.empty() && chdir(workdir.c_str()) != 0) {
    return SystemError("cannot enter the working directory ",
                       Quoted(spec.settings.workdir));
  }
  if (origin.descriptor_limit)
    setrlimit(RLIMIT_NOFILE, &*origin.descriptor_limit);
  return absl::OkStatus();
}

// systemd names the process that may take its sockets, and the one that must
// feed its watchdog. Returns whether either was foster, and is now this one.
bool TakeOverFromFoster(pid_t foster, JobEnvironment& environment) {
  const auto take_over = [&](absl::string_view name) {
    if (FindVariable(environment.entries(), name) != absl::StrCat(foster))
      return false;
    environment.Set(name, absl::StrCat(getpid()));
    return true;
  };
  const bool sockets = take_over("LISTEN_PID");
  // LISTEN_PIDFDID names foster too, and the job's value would need a pidfd.
  if (sockets) environment.Unset("LISTEN_PIDFDID");
  return take_over("WATCHDOG_PID") || sockets;
}

// What the child does between its fork and its exec. Anything here may block.
// Returns only on failure.
StartFailure BecomeCommand(const Launch& launch, JobEnvironment& environment,
                           int channel) {
  if (const absl::Status status = SetUp(launch, environment, channel);
      !status.ok()) {
    return {kExitFosterError, std::string(status.message())};
  }
  const Program& program = environment.program();
  if (launch.is_leader() && launch.spec.traits.inherits_descriptors &&
      TakeOverFromFoster(launch.spec.origin->pid, environment)) {
    return Program(program.words(), environment.entries()).Exec();
  }
  return program.Exec();
}

}  // namespace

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
