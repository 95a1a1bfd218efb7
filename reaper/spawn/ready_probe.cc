#include "reaper/spawn/ready_probe.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>

#include "config/text/printable.h"
#include "config/values/time_span.h"
#include "config/variables/job_values.h"
#include "reaper/identity/borrowed_identity.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/output/log.h"

namespace foster {
namespace {

constexpr absl::Duration kLongestPeriod = absl::Milliseconds(25);
constexpr absl::Duration kLongestCommandPause = absl::Milliseconds(500);
constexpr absl::Duration kSlowStart = absl::Seconds(5);

bool Accepts(std::string path) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  Fd by_descriptor;
  if (path.size() >= sizeof address.sun_path) {
    by_descriptor = Open(path, O_PATH);
    path = absl::StrCat("/proc/self/fd/", by_descriptor.get());
  }
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  for (const int type : {SOCK_STREAM, SOCK_SEQPACKET, SOCK_DGRAM}) {
    const Fd client(socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (connect(client.get(), reinterpret_cast<const sockaddr*>(&address),
                sizeof address) == 0) {
      return true;
    }
    if (errno != EPROTOTYPE) break;
  }
  return false;
}

std::string ReadyPathOf(const JobSpec& spec) {
  const Words written = {spec.settings.ready_path};
  const Launch launch = {spec};
  // The load has refused a path that cannot be expanded.
  return spec.origin->Resolve(ExpandEarlyPaths(spec.settings, "ReadyPath",
                                               written,
                                               JobEnvironment(launch).entries())
                                  .value_or(written)[0]);
}

}  // namespace

ReadyProbe::ReadyProbe(const JobSpec& spec, Callback on_ready)
    : spec_(spec),
      path_(ReadyPathOf(spec)),
      on_ready_(std::move(on_ready)),
      path_holds_(path_.empty()),
      command_(spec),
      timer_([this] { Look(); }),
      slow_([this] {
        Log(Level::kWarning, spec_.traits.log_prefix, "still not ready after ",
            FormatTimeSpan(kSlowStart), ": ", Awaited(),
            "; foster waits for --timeout-start (TimeoutStartSec), ",
            FormatTimeSpan(
                spec_.settings.timeout_start.value_or(kDefaultTimeoutStart)));
      }) {
  if (spec.settings.timeout_start.value_or(kDefaultTimeoutStart) > kSlowStart)
    slow_.Set(Now() + kSlowStart);
  if (path_holds_) return;
  const BorrowedIdentity as_job(spec_.identity);
  stat(path_.c_str(), &before_);
}

void ReadyProbe::Begin(pid_t leader) {
  leader_ = leader;
  Look();
}

void ReadyProbe::LookNow() {
  if (!has_command()) Look();
}

void ReadyProbe::Cancel() {
  if (std::exchange(cancelled_, true)) return;
  timer_.Cancel();
  slow_.Cancel();
  command_.Cancel();
}

bool ReadyProbe::OnChildEnded(pid_t pid, ExitStatus status) {
  if (pid != command_.pid()) return false;
  command_.OnEnded(status);
  if (cancelled_) return true;
  // All must hold in one round, so a failure goes back to the first.
  const size_t next = command_.index() + 1;
  if (status.code == 0 && next == spec_.settings.ready_exec.size()) {
    on_ready_();
  } else if (status.code != 0 || !command_.Start(leader_, next)) {
    RetryCommand();
  }
  return true;
}

std::string ReadyProbe::Awaited() const {
  if (path_holds_ && has_command()) return command_.Describe();
  return "nothing accepts at or wrote " + Quoted(spec_.settings.ready_path);
}

void ReadyProbe::Look() {
  if (cancelled_) return;
  timer_.Cancel();
  path_holds_ = path_holds_ || PathIsReady();
  if (!path_holds_) {
    timer_.Set(Now() + path_period_);
    path_period_ = std::min(path_period_ * 2, kLongestPeriod);
  } else if (!has_command()) {
    on_ready_();
  } else if (!command_.Start(leader_)) {
    RetryCommand();
  }
}

void ReadyProbe::RetryCommand() {
  timer_.Set(Now() + command_pause_);
  command_pause_ =
      std::min(command_pause_ + command_pause_ / 2, kLongestCommandPause);
}

bool ReadyProbe::PathIsReady() const {
  const BorrowedIdentity as_job(spec_.identity,
                                BorrowedIdentity::Extent::kSocketPeers);
  struct stat now {};
  if (stat(path_.c_str(), &now) != 0) return false;
  if (S_ISSOCK(now.st_mode)) return Accepts(path_);
  return now.st_ino != before_.st_ino || now.st_size != before_.st_size ||
         now.st_mtim.tv_sec != before_.st_mtim.tv_sec ||
         now.st_mtim.tv_nsec != before_.st_mtim.tv_nsec;
}

}  // namespace foster
