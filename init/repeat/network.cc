#include "init/repeat/network.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "reaper/os/files.h"

namespace foster {
namespace {

absl::Status EnterUserAndNetworkNamespaces() {
  const uid_t uid = geteuid();
  const gid_t gid = getegid();
  if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
    return SystemError("cannot make a network namespace");
  RETURN_IF_ERROR(WriteFile("/proc/self/setgroups", "deny"));
  RETURN_IF_ERROR(
      WriteFile("/proc/self/uid_map", absl::StrCat(uid, " ", uid, " 1")));
  return WriteFile("/proc/self/gid_map", absl::StrCat(gid, " ", gid, " 1"));
}

absl::Status RaiseLoopback() {
  ifreq loopback{};
  absl::string_view("lo").copy(loopback.ifr_name, IFNAMSIZ);
  loopback.ifr_flags = IFF_UP;
  const Fd any(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (any && ioctl(any.get(), SIOCSIFFLAGS, &loopback) == 0)
    return absl::OkStatus();
  return SystemError("cannot bring the loopback up");
}

}  // namespace

absl::Status EnterOwnNetwork() {
  absl::Status status;
  if (unshare(CLONE_NEWNET) != 0) status = EnterUserAndNetworkNamespaces();
  if (status.ok()) status = RaiseLoopback();
  if (status.ok()) return status;
  return {status.code(),
          absl::StrCat("--private-network: ", status.message(),
                       "; run with CAP_SYS_ADMIN and CAP_NET_ADMIN (docker run "
                       "--cap-add), allow user namespaces (on Ubuntu, sysctl "
                       "kernel.apparmor_restrict_unprivileged_userns=0), or "
                       "use -j 1 instead")};
}

}  // namespace foster
