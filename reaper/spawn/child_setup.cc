#include "reaper/spawn/child_setup.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <tuple>

#include "config/text/printable.h"
#include "reaper/os/files.h"
#include "reaper/os/signal_inbox.h"
#include "reaper/spawn/start_channel.h"
#include "reaper/spawn/stdio_owner.h"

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
  if (launch.pty_slave < 0) {
    PointAtNull(STDIN_FILENO);
  } else if (ioctl(launch.pty_slave, TIOCSCTTY, 0) != 0 ||
             dup2(launch.pty_slave, STDIN_FILENO) < 0) {
    return SystemError("cannot take the PTY");
  }
  return absl::OkStatus();
}

void ResetSignals() {
  for (int signal = 1; signal <= kLastSignal; ++signal) {
    RestoreDefaultAction(signal);
  }
  SetSignalMask({});
}

absl::Status SetUpOutput(const Launch& launch, int channel) {
  const std::string path =
      launch.spec.origin->Resolve(launch.spec.settings.output);
  const bool on_pty = launch.pty_slave >= 0;
  Fd file;
  if (!path.empty()) {
    file = Open(path, O_WRONLY | O_CREAT | O_APPEND);
    if (!file || (on_pty && !SendDescriptor(channel, file.get()))) {
      return SystemError("cannot open the output ", Quoted(path));
    }
  }
  const int output = on_pty ? launch.pty_slave : file.get();
  if (output >= 0 &&
      (dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)) {
    return SystemError("cannot redirect the output");
  }
  return absl::OkStatus();
}

absl::Status SetUp(const Launch& launch, int channel) {
  const JobSpec& spec = launch.spec;
  const Origin& origin = *spec.origin;
  RETURN_IF_ERROR(TakePlace(launch));
  ResetSignals();
  // foster may have moved to / by now. The main job starts before it does.
  if (!(launch.is_leader && spec.traits.shares_session)) {
    std::ignore = chdir(origin.directory.c_str());
  }
  if (spec.identity.account) HandStdioTo(spec.identity.account->uid);
  RETURN_IF_ERROR(AssumeIdentity(spec.identity));
  RETURN_IF_ERROR(SetUpOutput(launch, channel));
  const std::string workdir = origin.Resolve(spec.settings.workdir);
  if (!workdir.empty() && chdir(workdir.c_str()) != 0) {
    return SystemError("cannot enter the working directory ", Quoted(workdir));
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
  // This names foster too, by an inode number that only a pidfd tells.
  if (sockets) environment.Unset("LISTEN_PIDFDID");
  return take_over("WATCHDOG_PID") || sockets;
}

}  // namespace

StartFailure BecomeCommand(const Launch& launch, JobEnvironment& environment,
                           const Program& program, int channel) {
  if (const absl::Status status = SetUp(launch, channel); !status.ok()) {
    return {kExitFosterError, std::string(status.message())};
  }
  if (launch.is_leader && launch.spec.traits.inherits_descriptors &&
      TakeOverFromFoster(launch.spec.origin->pid, environment)) {
    return Program(program.words(), environment.entries()).Exec();
  }
  return program.Exec();
}

}  // namespace foster
